import { Controller, Inject } from "@nestjs/common";
import { executorQueries, type ReplyOf, type RequestOf } from "@reprise/contracts";
import { OnQuery } from "@reprise/platform/nest";
import { ContentRequests } from "./content-requests.ts";

const { listContent, complete, subscribe } = executorQueries;

@Controller()
export class ContentController {
  constructor(@Inject(ContentRequests) private readonly requests: ContentRequests) {}

  @OnQuery(listContent)
  async list(request: RequestOf<typeof listContent>): Promise<ReplyOf<typeof listContent>> {
    return { items: await this.requests.list(request) };
  }

  @OnQuery(complete)
  complete(request: RequestOf<typeof complete>): Promise<ReplyOf<typeof complete>> {
    return this.requests.complete(request);
  }

  @OnQuery(subscribe)
  async subscribe(request: RequestOf<typeof subscribe>): Promise<object> {
    await this.requests.subscribe(request);
    return {};
  }
}
