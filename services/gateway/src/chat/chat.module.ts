import { Module } from "@nestjs/common";
import type { Messenger } from "@reprise/bus";
import type { Config } from "@reprise/config";
import { Journals } from "@reprise/journal";
import { provide, setting, shared } from "@reprise/platform/nest";
import { discovererProvider } from "../discovery/discovery.module.ts";
import { LearnerClient } from "../learning/learner-client.ts";
import { QuotaEnforcer } from "../quotas/quota-enforcer.ts";
import { QuotasModule } from "../quotas/quotas.module.ts";
import { RunsModule } from "../runs/runs.module.ts";
import { AgentQueriesController } from "./agent-queries.controller.ts";
import { ChatController } from "./chat.controller.ts";
import { Chats } from "./chats.ts";

@Module({
  imports: [QuotasModule],
  controllers: [ChatController],
  providers: [
    provide(Chats, {
      bus: shared("bus"),
      messenger: shared("messenger"),
      control: shared("control"),
      models: setting("models"),
      chat: setting("chat"),
      journals: Journals,
      quotas: QuotaEnforcer,
    }),
  ],
})
export class ChatModule {}

/** It has a `Discoverer` of its own, since chat has its own limit on waiting for the learner. */
@Module({
  imports: [RunsModule, QuotasModule],
  controllers: [AgentQueriesController],
  providers: [
    discovererProvider,
    {
      provide: LearnerClient,
      inject: [shared("messenger"), setting("chat")],
      useFactory: (messenger: Messenger, chat: Config["chat"]) =>
        new LearnerClient({ messenger }, chat.learnerWaitMs),
    },
  ],
})
export class AgentQueriesModule {}
