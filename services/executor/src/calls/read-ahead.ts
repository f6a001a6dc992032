// Reads that are fetched before the program makes them. A wrong guess costs a read, never a result.
import type { RunEvent } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import type { JsonObject } from "@reprise/util/json";
import type { JournalWriter } from "../journal/journal-writer.ts";
import type { ResolvedTool, Toolbox, ToolResult } from "../tools/toolbox.ts";
import { actingPerson } from "./acting-person.ts";
import { readInBackground } from "./background-read.ts";
import { checkPolicy } from "./policy-check.ts";

/** Bounds the results that wait in memory, and the reads that an early `return` or error wastes. */
const PARKED_MAX = 128;

interface Hint {
  readonly tool: ResolvedTool;
  readonly args: JsonObject;
}

interface Fetched {
  readonly result: ToolResult;
  readonly from: number;
  readonly to: number;
}

interface Parked extends Hint {
  /** Nothing, if it failed or the server asked a question: only the real call may put that to a person. */
  readonly fetched: Promise<Fetched | undefined>;
  readonly cancel: AbortController;
}

const keyOf = (tool: string, args: JsonObject): string => JSON.stringify([tool, args]);

/** After any of these, what a read gives may differ from what it gave before. */
function isBarrier(event: RunEvent): boolean {
  if (event.type === "call.requested") return event.effect !== "read" || event.verdict === "ask";
  if (event.type === "command.accepted") return event.command.type === "pause";
  return ["timer.set", "question.asked", "decision.opened", "run.concluded"].includes(event.type);
}

function mayReadAhead(state: RunState): boolean {
  const { parallel, mode } = state.submission.options;
  const isQuiet = [state.openWrites, state.timers.pending, state.questions, state.openDecisions].every(
    (open) => open.isEmpty(),
  );
  return parallel && mode === "auto" && isQuiet && !state.isPaused && !state.outcome;
}

export class ReadAhead {
  readonly #writer: JournalWriter;
  readonly #toolbox: Toolbox;
  readonly #waiting = new Map<string, Hint>();
  readonly #parked = new Map<string, Parked>();
  /** Asking for the same thing again is polling, and must see the world as it is then. */
  readonly #everHinted = new Set<string>();

  constructor(writer: JournalWriter, toolbox: Toolbox) {
    this.#writer = writer;
    this.#toolbox = toolbox;
  }

  /** Gives false if the read may not go early, in which case no later hint of the turn may either. */
  hint(tool: ResolvedTool, args: JsonObject): boolean {
    const { state } = this.#writer;
    const isPlainRead =
      tool.effect === "read" && tool.parallel && checkPolicy(state, tool, args).verdict === "allow";
    if (!isPlainRead || !mayReadAhead(state) || this.#toolbox.checkArguments(tool, args)) return false;
    if (this.#everHinted.size >= state.submission.limits.calls) return false;
    const key = keyOf(tool.id, args);
    // A cached read is quick already, and its hit must be judged when the program makes the call.
    if (!this.#everHinted.has(key) && tool.cacheTtlMs === undefined) this.#waiting.set(key, { tool, args });
    this.#everHinted.add(key);
    return true;
  }

  /** Starts the reads that were hinted, as far as there is room. */
  fetch(): void {
    for (const [key, hint] of this.#waiting) {
      if (this.#parked.size >= PARKED_MAX) return;
      this.#waiting.delete(key);
      const cancel = new AbortController();
      const { runtime, submission } = this.#writer.state;
      const { tenant, run } = submission;
      const from = this.#writer.now();
      const person = actingPerson(this.#writer.state, hint.tool);
      const request = { tenant, run, runtime, person, ...hint, signal: cancel.signal };
      const read = readInBackground(this.#toolbox, request);
      // Nobody may ever await it. If the fault lasts, the real call meets it too.
      const fetched = read
        .then((result) => result && { result, from, to: this.#writer.now() })
        .catch(() => undefined);
      this.#parked.set(key, { ...hint, cancel, fetched });
    }
  }

  /** Gives up the early fetch of exactly this call, if there is one. */
  take(tool: string, args: JsonObject): Pick<Parked, "fetched" | "cancel"> | undefined {
    if (this.#parked.size + this.#waiting.size === 0) return undefined;
    const key = keyOf(tool, args);
    const parked = this.#parked.get(key);
    this.#parked.delete(key);
    this.#waiting.delete(key);
    return parked;
  }

  observe(event: RunEvent): void {
    if (this.#parked.size + this.#waiting.size > 0 && isBarrier(event)) this.discard();
  }

  discard(): void {
    const unused = [...this.#parked.values()];
    this.#parked.clear();
    this.#waiting.clear();
    for (const { cancel } of unused) cancel.abort();
    if (unused.length === 0) return;
    this.#writer.record({
      type: "reads.unused",
      reads: unused.map(({ tool, args }) => ({ tool: tool.id, args })),
    });
  }
}
