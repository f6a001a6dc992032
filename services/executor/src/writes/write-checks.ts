// The last look before a write leaves: it must repeat nothing unasked, and bury nothing that changed during a wait.
import type { ChangedRead } from "@reprise/contracts";
import { type Journals, unlessErased } from "@reprise/journal";
import type { CallState } from "@reprise/run";
import { sameJson } from "@reprise/util/json";
import { readIfAllowed } from "../calls/background-read.ts";
import type { NewEvent, JournalWriter } from "../journal/journal-writer.ts";
import { sinceFork } from "../journal/since-fork.ts";
import { writesAfter } from "../mending/writes-after.ts";
import type { ResolvedTool, Toolbox } from "../tools/toolbox.ts";
import type { ReadIndex, StaleRead } from "./read-index.ts";
import { additionsTo, changeFrom } from "./result-diff.ts";
import { warningsFor } from "./warnings.ts";

const CHANGED = "What the program read has changed while it waited. Writing now may overwrite that change.";
const HELD_BACK = "This write has been held back.";

export class WriteChecks {
  readonly #writer: JournalWriter;
  readonly #toolbox: Toolbox;
  readonly #journals: Journals;
  readonly #reads: ReadIndex;
  #updatingFork: Promise<void> | undefined;

  constructor(writer: JournalWriter, toolbox: Toolbox, journals: Journals, reads: ReadIndex) {
    this.#writer = writer;
    this.#toolbox = toolbox;
    this.#journals = journals;
    this.#reads = reads;
  }

  /** Gives the entry that puts the write to a person, or nothing if it may go. */
  async check(call: CallState, tool: ResolvedTool, signal: AbortSignal): Promise<NewEvent | undefined> {
    if (call.phase === "sent") return undefined;
    if (this.#writer.state.submission.forkOf) {
      await (this.#updatingFork ??= this.#updateFork().finally(() => (this.#updatingFork = undefined)));
    }
    const changes = call.wasSent || call.changes ? [] : await this.#changesUnder(call, signal);
    if (changes.length === 0 && warningsFor(this.#writer.state, call).length === 0) return undefined;
    const { effect, digest: toolDigest, declaresWrite } = tool;
    const review = { call: call.id, effect, verdict: "ask", toolDigest, declaresWrite } as const;
    return changes.length > 0
      ? { type: "call.reviewed", ...review, reason: CHANGED, changes }
      : { type: "call.reviewed", ...review, reason: HELD_BACK };
  }

  /** The original may have gone on, been aborted or been continued while the fork waited. */
  async #updateFork(): Promise<void> {
    const { tenant, forkOf } = this.#writer.state.submission;
    const original = forkOf && (await this.#journals.load({ tenant, run: forkOf.run }).catch(unlessErased));
    if (!original) return;
    const mended = await writesAfter(this.#journals, original.ref);
    const { state, history } = this.#writer;
    const own = sinceFork(original, history);
    const since = { ...own, laterWrites: [...own.laterWrites, ...mended] };
    const { laterWrites, laterUndos = [] } = state;
    if (!sameJson(since, { laterWrites, laterUndos }))
      this.#writer.record({ type: "fork.updated", ...since });
  }

  async #changesUnder(write: CallState, signal: AbortSignal): Promise<ChangedRead[]> {
    const staleReads = (): StaleRead[] =>
      this.#reads.staleReads(write, this.#writer.history, this.#writer.state);
    const answers = new Map<string, ChangedRead | undefined>();
    for (const { call, narrowedArgs } of staleReads()) {
      const args = narrowedArgs ?? call.args;
      const after = await readIfAllowed(this.#toolbox, this.#writer.state, { ...call, args }, signal);
      if (!after || !call.outcome) continue;
      const diff = narrowedArgs ? additionsTo(call.outcome, after) : changeFrom(call.outcome, after);
      answers.set(call.id, diff === undefined ? undefined : { tool: call.tool, args, diff });
    }
    if (answers.size === 0) return [];
    this.#writer.record({ type: "call.rechecked", call: write.id, reads: [...answers.keys()] });
    // Asked again, since a write of the run's own may have left meanwhile, and that is nobody else's change.
    return staleReads().flatMap(({ call }) => answers.get(call.id) ?? []);
  }
}
