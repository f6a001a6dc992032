import { randomUUID } from "node:crypto";
import type { ReplyEnvelope, Stop } from "@reprise/bus";
import {
  type executorQueries,
  noSuchRun,
  type ReplayReport,
  type RequestOf,
  type RunRef,
} from "@reprise/contracts";
import { foldRun } from "@reprise/run";
import { parseJson } from "@reprise/util/json";
import { forkEvents } from "./audit/fork.ts";
import { replay } from "./audit/replay.ts";
import { holderQuery } from "./holder-queries.ts";
import { RunKeeper } from "./run-keeper.ts";
import type { Engine } from "./run/engine.ts";
import { Helm } from "./steering/helm.ts";
import { sweepUntil } from "./sweeper.ts";
import { wake } from "./wake.ts";

const FORK_BACKSTOP_MS = 5000;

/** One executor: it holds runs, steers them, wakes those that are due, and audits finished ones. */
export class Executor {
  readonly engine: Engine;
  readonly keeper: RunKeeper;
  readonly helm: Helm;
  readonly #stopping = new AbortController();
  #sweeping: Promise<void> | undefined;
  #stopInbox: Stop | undefined;

  constructor(engine: Engine) {
    this.engine = engine;
    this.keeper = new RunKeeper(engine);
    this.helm = new Helm(engine, this.keeper);
  }

  async start(): Promise<void> {
    const { id, context } = this.engine;
    const inbox = holderQuery(id);
    this.#stopInbox = await context.bus.signals.respond(inbox.name, async (payload) => {
      const reply = await this.helm.asHolder(inbox.request.parse(parseJson(payload)));
      return JSON.stringify({ kind: "reply", reply } satisfies ReplyEnvelope);
    });
    this.#sweeping = sweepUntil(this.#stopping.signal, context);
  }

  /** Call it once no handler is left. */
  async close(): Promise<void> {
    this.#stopping.abort();
    await Promise.all([
      this.#sweeping,
      this.#stopInbox?.(),
      ...this.engine.shortcuts.map((shortcut) => shortcut.stop?.()),
      this.engine.sandbox.close(),
      this.engine.toolbox.close(),
    ]);
  }

  async replay({ tenant, journal, until }: RequestOf<typeof executorQueries.replay>): Promise<ReplayReport> {
    const { journals, sandbox, signer, context } = this.engine;
    const isStored = "run" in journal;
    const batches = isStored ? await journals.batches({ tenant, run: journal.run }) : journal.batches;
    if (isStored && batches.length === 0) throw noSuchRun(journal.run);
    // An export names its own tenant and limits, and is trusted with neither.
    const confined: Pick<typeof sandbox, "open"> = {
      open: (_tenant, limits) => sandbox.open(tenant, isStored ? limits : context.config.limits),
    };
    return replay(confined, { batches, ownPublicKey: signer.publicKey, isStored, until });
  }

  async fork(request: RequestOf<typeof executorQueries.fork>): Promise<{ run: string }> {
    const { journals, context } = this.engine;
    const original = await journals.load(request);
    if (!original) throw noSuchRun(request.run);
    const ref: RunRef = { tenant: request.tenant, run: request.as ?? randomUUID() };
    const events = forkEvents(original.events, request, ref.run, Date.now());
    // If this process dies between the append and the wake, the sweep finds the fork.
    await context.bus.dueTimes.set({ ...ref, epoch: 0, dueAt: Date.now() + FORK_BACKSTOP_MS });
    await journals.create(events);
    await wake(context.messenger, foldRun(events));
    return { run: ref.run };
  }
}
