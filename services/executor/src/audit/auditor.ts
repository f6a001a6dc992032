import { randomUUID } from "node:crypto";
import type { Bus, Messenger } from "@reprise/bus";
import {
  type executorQueries,
  type Limits,
  noSuchRun,
  type ReplayReport,
  type RequestOf,
} from "@reprise/contracts";
import type { Journals, Signer } from "@reprise/journal";
import { foldRun } from "@reprise/run";
import type { Sandbox } from "@reprise/sandbox";
import { wake } from "../lifecycle/wake.ts";
import { forkEvents } from "./fork.ts";
import { replay } from "./replay.ts";

const FORK_BACKSTOP_MS = 5000;

interface Dependencies {
  readonly bus: Pick<Bus, "dueTimes">;
  readonly messenger: Messenger;
  readonly limits: Limits;
  readonly journals: Journals;
  readonly signer: Signer;
  readonly sandbox: Sandbox;
}

/** Replays runs, and forks them. */
export class Auditor {
  readonly #dependencies: Dependencies;

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  async replay({ tenant, journal, until }: RequestOf<typeof executorQueries.replay>): Promise<ReplayReport> {
    const { journals, sandbox, signer, limits: configured } = this.#dependencies;
    const isStored = "run" in journal;
    const batches = isStored ? await journals.batches({ tenant, run: journal.run }) : journal.batches;
    if (isStored && batches.length === 0) throw noSuchRun(journal.run);
    // An export names its own tenant and limits, and is trusted with neither.
    const confined: Pick<Sandbox, "open"> = {
      open: (_tenant, limits) => sandbox.open(tenant, isStored ? limits : configured),
    };
    return replay(confined, { batches, ownPublicKey: signer.publicKey, isStored, until });
  }

  async fork(request: RequestOf<typeof executorQueries.fork>): Promise<{ run: string }> {
    const { journals, bus, messenger } = this.#dependencies;
    const original = await journals.load(request);
    if (!original) throw noSuchRun(request.run);
    const { tenant, as: run = randomUUID() } = request;
    const events = forkEvents(original.events, request, run, Date.now());
    // If this process dies between the append and the wake, the sweep finds the fork.
    await bus.dueTimes.set({ tenant, run, epoch: 0, dueAt: Date.now() + FORK_BACKSTOP_MS });
    await journals.create(events);
    await wake(messenger, foldRun(events));
    return { run };
  }
}
