import { Controller, Inject, Module, type OnModuleDestroy, type OnModuleInit } from "@nestjs/common";
import type { Bus, ReplyEnvelope, Stop } from "@reprise/bus";
import { handOffs, type MessageOf } from "@reprise/contracts";
import { Journals } from "@reprise/journal";
import { Compiler } from "@reprise/platform/compiling";
import { OnHandOff, provide, shared } from "@reprise/platform/nest";
import { parseJson } from "@reprise/util/json";
import { holderQuery } from "../lifecycle/holder-query.ts";
import { LifecycleModule } from "../lifecycle/lifecycle.module.ts";
import { RunWorker } from "../lifecycle/run-worker.ts";
import { SuspendedRuns } from "../run/suspended-runs.ts";
import { CommandRouter } from "./command-router.ts";

@Controller()
class CommandsController implements OnModuleInit, OnModuleDestroy {
  #closeInbox: Stop | undefined;

  constructor(
    @Inject(CommandRouter) private readonly router: CommandRouter,
    @Inject(RunWorker) private readonly worker: RunWorker,
    @Inject(shared("bus")) private readonly bus: Bus,
  ) {}

  /** Not an `@OnQuery`: its name is this process's own, and it must answer for as long as runs drain. */
  async onModuleInit(): Promise<void> {
    const inbox = holderQuery(this.worker.id);
    this.#closeInbox = await this.bus.signals.respond(inbox.name, async (payload) => {
      const reply = await this.router.asHolder(inbox.request.parse(parseJson(payload)));
      return JSON.stringify({ kind: "reply", reply } satisfies ReplyEnvelope);
    });
  }

  async onModuleDestroy(): Promise<void> {
    await this.#closeInbox?.();
  }

  @OnHandOff(handOffs.hilDecision, { concurrency: 64 })
  decide(message: MessageOf<typeof handOffs.hilDecision>): Promise<void> {
    return this.router.deliver({ kind: "answer", ...message });
  }

  @OnHandOff(handOffs.checkpointAnswered, { concurrency: 64 })
  modelAnswered(message: MessageOf<typeof handOffs.checkpointAnswered>): Promise<void> {
    return this.router.deliver({ kind: "model", ...message });
  }

  @OnHandOff(handOffs.runCommand, { concurrency: 64 })
  command(message: MessageOf<typeof handOffs.runCommand>): Promise<void> {
    return this.router.deliver({ kind: "command", ...message });
  }
}

@Module({
  imports: [LifecycleModule],
  controllers: [CommandsController],
  providers: [
    provide(CommandRouter, {
      control: shared("control"),
      messenger: shared("messenger"),
      journals: Journals,
      compiler: Compiler,
      suspended: SuspendedRuns,
      worker: RunWorker,
    }),
  ],
})
export class CommandsModule {}
