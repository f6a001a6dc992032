import { Controller, Inject } from "@nestjs/common";
import {
  type ChangeNotice,
  completion,
  completionRequest,
  contentListRequest,
  contentPage,
  contentRead,
  contentReadRequest,
  directoryEntry,
  subscriptions,
} from "@reprise/contracts";
import { z } from "zod";
import { waiting } from "../routing/parameters.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { EVENT_STREAM, HEARTBEAT, sendStream, serverSentEvent } from "../routing/streams.ts";
import { ChangeNotices } from "./change-notices.ts";
import { ContentLists } from "./content-lists.ts";
import { Content } from "./content.ts";

const directory = route({
  method: "GET",
  path: "/v1/directory",
  role: "agent",
  summary: "Names the servers that the key may use, with a few words on each and its exposed tools",
  reply: z.object({ servers: z.array(directoryEntry) }),
});

const list = route({
  method: "POST",
  path: "/v1/content/list",
  role: "agent",
  summary: "A page of the servers' resources, resource templates or prompts",
  body: contentListRequest,
  reply: contentPage,
});

const read = route({
  method: "POST",
  path: "/v1/content/read",
  role: "agent",
  // The run that it starts is counted.
  unmetered: true,
  summary: "Reads a resource or a prompt in a run. The same request again joins a run that had to wait",
  query: waiting,
  body: contentReadRequest,
  reply: contentRead,
});

const complete = route({
  method: "POST",
  path: "/v1/content/complete",
  role: "agent",
  summary: "Completes an argument of a prompt or a resource template",
  body: completionRequest,
  reply: completion,
});

const subscribe = route({
  method: "POST",
  path: "/v1/content/subscribe",
  role: "agent",
  summary: "Asks a server to tell of a resource's changes, which a stream of notices then keeps up",
  body: z.strictObject({ uri: subscriptions.shape.uris.element }),
  reply: z.object({}),
});

const notices = route({
  method: "POST",
  path: "/v1/content/notices",
  role: "agent",
  summary: "Tells of changes to the key's servers, to their lists, and to these resources",
  body: subscriptions,
  streams: EVENT_STREAM,
});

async function* asEvents(all: AsyncIterable<ChangeNotice | undefined>): AsyncGenerator<string> {
  for await (const notice of all) yield notice ? serverSentEvent("notice", notice) : HEARTBEAT;
}

@Controller()
export class ContentController {
  constructor(
    @Inject(ContentLists) private readonly lists: ContentLists,
    @Inject(Content) private readonly content: Content,
    @Inject(ChangeNotices) private readonly changes: ChangeNotices,
  ) {}

  @Route(directory)
  async directory({ who }: Call<typeof directory>): Promise<Reply<typeof directory>> {
    return { servers: await this.lists.directory(who) };
  }

  @Route(list)
  list({ who, body }: Call<typeof list>): Promise<Reply<typeof list>> {
    return this.lists.page(who, body);
  }

  @Route(read)
  read({ who, body, query, signal }: Call<typeof read>): Promise<Reply<typeof read>> {
    return this.content.read(who, body, { waitMs: query.wait, signal });
  }

  @Route(complete)
  complete({ who, body }: Call<typeof complete>): Promise<Reply<typeof complete>> {
    return this.content.complete(who, body);
  }

  @Route(subscribe)
  async subscribe({ who, body }: Call<typeof subscribe>): Promise<Reply<typeof subscribe>> {
    await this.changes.subscribe(who, body.uri);
    return {};
  }

  @Route(notices)
  notices({ who, body, signal, response }: Call<typeof notices>): Promise<void> {
    return sendStream(response, EVENT_STREAM, asEvents(this.changes.follow(who, body.uris, signal)));
  }
}
