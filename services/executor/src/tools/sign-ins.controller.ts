import { Controller, Inject, type OnModuleDestroy, type OnModuleInit } from "@nestjs/common";
import type { Stop } from "@reprise/bus";
import { executorQueries, type ReplyOf, type RequestOf } from "@reprise/contracts";
import { OnQuery } from "@reprise/platform/nest";
import { SignIns } from "./sign-ins.ts";

const { listSignIns, beginSignIn, completeSignIn, signOut } = executorQueries;

@Controller()
export class SignInsController implements OnModuleInit, OnModuleDestroy {
  #stopListening: Stop | undefined;

  constructor(@Inject(SignIns) private readonly signIns: SignIns) {}

  async onModuleInit(): Promise<void> {
    this.#stopListening = await this.signIns.listen();
  }

  async onModuleDestroy(): Promise<void> {
    await this.#stopListening?.();
  }

  @OnQuery(listSignIns)
  async list({ by }: RequestOf<typeof listSignIns>): Promise<ReplyOf<typeof listSignIns>> {
    return { signIns: await this.signIns.list(by) };
  }

  @OnQuery(beginSignIn)
  begin(request: RequestOf<typeof beginSignIn>): Promise<ReplyOf<typeof beginSignIn>> {
    return this.signIns.begin(request);
  }

  @OnQuery(completeSignIn)
  complete(request: RequestOf<typeof completeSignIn>): Promise<ReplyOf<typeof completeSignIn>> {
    return this.signIns.complete(request);
  }

  @OnQuery(signOut)
  end(request: RequestOf<typeof signOut>): Promise<ReplyOf<typeof signOut>> {
    return this.signIns.end(request);
  }
}
