// Which run continues which. A run is continued by one other at most, so that what remains is sent only once.
import type { Streams } from "@reprise/bus";
import { noSuchRun, RefusedError, runId, type RunRef } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import { z } from "zod";
import type { Journal } from "./journal.ts";
import { continuationSubject } from "./subjects.ts";
import { unlessErased } from "./tombstone.ts";

const claimEntry = z.object({ format: z.literal(1), run: runId });

interface Claim {
  readonly sequence: number;
  /** Absent if nobody has the claim. */
  readonly holder?: string;
}

/** It ended before it took anything over, as a program does that cannot be parsed. */
function neverContinued({ outcome, continuedRuns }: RunState): boolean {
  return outcome !== undefined && continuedRuns.isEmpty();
}

export class Continuations {
  readonly #streams: Streams;
  readonly #load: (ref: RunRef) => Promise<Journal | undefined>;

  constructor(streams: Streams, load: (ref: RunRef) => Promise<Journal | undefined>) {
    this.#streams = streams;
    this.#load = load;
  }

  /** The run that a request to continue `ref` means: one that never took over stands for the run that it named. */
  async target(ref: RunRef): Promise<RunState> {
    const state = (await this.#load(ref))?.state;
    if (!state) throw noSuchRun(ref.run);
    if (state.endedAt === undefined) {
      const message = `Run ${ref.run} has not ended. Wait for it or abort it, and then continue it.`;
      throw new RefusedError("not_finished", message);
    }
    const { continues } = state.submission;
    return continues !== undefined && neverContinued(state) ? this.target({ ...ref, run: continues }) : state;
  }

  async successorOf(ref: RunRef): Promise<string | undefined> {
    return (await this.#claimOn(ref)).holder;
  }

  /** The runs that follow `ref`, each continuing the one before. */
  async chainAfter({ tenant, run }: RunRef): Promise<string[]> {
    const chain = new Set<string>();
    let next = await this.successorOf({ tenant, run });
    while (next !== undefined && !chain.has(next)) {
      chain.add(next);
      next = await this.successorOf({ tenant, run: next });
    }
    return [...chain];
  }

  /** Throws unless `by` may still continue `ref`. */
  async check(ref: RunRef, by: string): Promise<void> {
    await this.#refuseIfTaken(ref, by, await this.#claimOn(ref));
  }

  /** Makes `by` the one run that continues `ref`, or throws. It can be repeated. */
  async claim(ref: RunRef, by: string): Promise<void> {
    const entry = JSON.stringify({ format: 1, run: by } satisfies z.infer<typeof claimEntry>);
    for (;;) {
      const claim = await this.#claimOn(ref);
      await this.#refuseIfTaken(ref, by, claim);
      if (claim.holder === by) return;
      const appended = await this.#streams.append(continuationSubject(ref), entry, { after: claim.sequence });
      if (appended.kind !== "conflict") return;
    }
  }

  async #claimOn({ tenant, run }: RunRef): Promise<Claim> {
    const last = await this.#streams.last(continuationSubject({ tenant, run }));
    if (!last) return { sequence: 0 };
    const holder = claimEntry.parse(JSON.parse(last.payload)).run;
    const journal = await this.#load({ tenant, run: holder }).catch(unlessErased);
    const hasLapsed = journal !== undefined && neverContinued(journal.state);
    return hasLapsed ? { sequence: last.sequence } : { sequence: last.sequence, holder };
  }

  async #refuseIfTaken(ref: RunRef, by: string, { holder }: Claim): Promise<void> {
    if (holder === undefined || holder === by) return;
    const latest = (await this.chainAfter(ref)).at(-1) ?? holder;
    throw new RefusedError(
      "already_continued",
      `Run ${ref.run} has already been continued by run ${holder}. ` +
        `Look at run ${latest}, and if anything remains when it has ended, continue that one.`,
    );
  }
}
