// Meets each new write with what earlier runs have made, before policy puts it to anyone.
import type { Records } from "@reprise/bus";
import type { Submission } from "@reprise/contracts";
import { type Journals, unlessErased } from "@reprise/journal";
import { type CallState, type RunState, standingWrites } from "@reprise/run";
import type { NewEvent } from "../journal/journal-writer.ts";
import { RepeatFinder } from "./find-repeat.ts";
import { type Failure, failuresWith, recentFailures } from "./recent-failures.ts";
import { askEvent, takeOverEvents, uncertaintyOf } from "./take-over.ts";

type Write = Pick<CallState, "tool" | "args">;

/** What stands of a failed run's work. `latest` is the last run of its chain that has ended. */
interface Leftovers {
  readonly latest: string;
  readonly finder: RepeatFinder;
}

/** Even a run that continues another may repeat a third. A fork has its own checks. */
function mayBeResend({ by, forkOf }: Submission): boolean {
  return by.role === "agent" && forkOf === undefined;
}

export class Repeats {
  readonly #journals: Journals;
  readonly #records: Records;
  #inherited: { readonly writes: RunState["earlierWrites"]; readonly finder: RepeatFinder } | undefined;
  #failures: readonly Failure[] | undefined;
  readonly #leftovers = new Map<string, Leftovers | undefined>();

  constructor(journals: Journals, records: Records) {
    this.#journals = journals;
    this.#records = records;
  }

  /** Reads what `eventsFor` needs to know of these writes. */
  async prepare({ submission }: RunState, writes: readonly Write[]): Promise<void> {
    if (writes.length === 0 || !mayBeResend(submission)) return;
    const failures = (this.#failures ??= await recentFailures(this.#records, submission, Date.now()));
    for (const { run } of new Set(writes.flatMap((write) => failuresWith(failures, write)))) {
      if (!this.#leftovers.has(run))
        this.#leftovers.set(run, await this.#leftoversOf(submission.tenant, run));
    }
  }

  /** For a call that has just been requested. Nothing, if it is not a repeat, or if policy has already refused it. */
  eventsFor(state: RunState, id: string): NewEvent[] {
    const call = state.openWrites.has(id) ? state.calls.get(id) : undefined;
    if (!call) return [];
    const found = state.earlierWrites.isEmpty() ? undefined : this.#finderOf(state).find(state, call);
    if (!found) return this.#resendEvents(state, call);
    const uncertainty = uncertaintyOf(call, found);
    return uncertainty ? [askEvent(call, found, uncertainty)] : takeOverEvents(call, found.write);
  }

  #finderOf({ earlierWrites: writes }: RunState): RepeatFinder {
    if (this.#inherited?.writes !== writes)
      this.#inherited = { writes, finder: new RepeatFinder(writes.values()) };
    return this.#inherited.finder;
  }

  #resendEvents(state: RunState, call: CallState): NewEvent[] {
    // The operator has said that an idempotent write does no harm twice.
    if (call.effect !== "write") return [];
    for (const { run } of failuresWith(this.#failures ?? [], call)) {
      const leftovers = this.#leftovers.get(run);
      const found = leftovers?.finder.find(state, call);
      if (!leftovers || !found) continue;
      const { latest } = leftovers;
      const reason = [
        `Run ${run} failed within the last hour.`,
        uncertaintyOf(call, found) ?? "This would repeat a write that was already sent.",
        `Taking the earlier result continues ${latest === run ? "that run" : `run ${latest}`}, whose other writes are then not repeated either.`,
      ];
      return [askEvent(call, found, reason.join(" "), latest)];
    }
    return [];
  }

  async #leftoversOf(tenant: string, failed: string): Promise<Leftovers | undefined> {
    const later = await this.#journals.continuations.chainAfter({ tenant, run: failed });
    for (const run of [failed, ...later].reverse()) {
      const state = (await this.#journals.load({ tenant, run }).catch(unlessErased))?.state;
      if (state?.endedAt !== undefined)
        return { latest: run, finder: new RepeatFinder(standingWrites(state)) };
    }
    return undefined;
  }
}
