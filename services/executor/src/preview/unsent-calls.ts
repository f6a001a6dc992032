// The calls that a preview notes instead of sending, as a person is shown them and as an approval lists them.
import type { ChangedRead, ExpectedCall, PreviewedCall, Reference } from "@reprise/contracts";
import { awaitsFirstApproval, type CallState, type RunState } from "@reprise/run";
import type { Placeholders } from "@reprise/sandbox";
import type { JsonObject } from "@reprise/util/json";
import type { ProgramCopy } from "../program/program-copy.ts";
import { ReadIndex } from "../writes/read-index.ts";
import { warningsFor } from "../writes/warnings.ts";
import { writeDiff } from "../writes/write-diff.ts";
import { mayAffect, surelyAffects, type Target, targetOf } from "./guesses.ts";
import { BoundError, PREVIEW_LIMITS } from "./limits.ts";

const UNKNOWN_ARGUMENTS = "Its arguments are worked out from a result that is not known yet.";

function sourcesOf(reference: Reference): string[] {
  const parts = "value" in reference ? [reference.value] : reference.text;
  return parts.flatMap((part) => (typeof part === "string" ? [] : part.call));
}

function ownAnswerNeeded(state: RunState, call: CallState): string | undefined {
  if (!awaitsFirstApproval(call)) return call.reason ?? "A command added or changed it.";
  return warningsFor(state, call)[0]?.message;
}

export class UnsentCalls {
  readonly calls: PreviewedCall[] = [];
  readonly #placeholders: Placeholders;
  readonly #reads = new ReadIndex();
  readonly #writes: Target[] = [];
  /** No real call can be recognised as one of these. */
  readonly #unknown = new Set<string>();
  #bytes = 0;
  #diffMs = 0;

  constructor(placeholders: Placeholders) {
    this.#placeholders = placeholders;
  }

  get firstUnknown(): string | undefined {
    return this.#unknown.values().next().value;
  }

  /** Throws if there is no room for one more after `count`, or for its arguments. */
  reserve(args: JsonObject, count: number = this.calls.length): void {
    const { unsentCalls, unsentBytes } = PREVIEW_LIMITS;
    if (count >= unsentCalls) throw new BoundError(`${unsentCalls} calls`);
    this.#bytes += Buffer.byteLength(JSON.stringify(args));
    if (this.#bytes > unsentBytes) throw new BoundError(`${unsentBytes} bytes of arguments`);
  }

  note(copy: ProgramCopy, call: CallState): void {
    const { id, tool, toolDigest, effect, line, step: task, within = "" } = call;
    const { args, references, isComputed } = this.#placeholders.show(call.args);
    const isUnknown = isComputed || references.flatMap(sourcesOf).some((source) => this.#unknown.has(source));
    if (isUnknown) this.#unknown.add(id);
    const gated = call.phase === "gated" || (call.phase === "repeating" && call.verdict === "ask");
    const asksAgain = isUnknown ? UNKNOWN_ARGUMENTS : ownAnswerNeeded(copy.state, call);
    this.calls.push({
      id,
      tool,
      args,
      ...(references.length > 0 && { references }),
      toolDigest,
      effect,
      gated,
      asksAgain: call.phase === "gated" ? asksAgain : call.repeat?.reason,
      line,
      task,
      capability: copy.state.capabilities.get(within)?.name,
      changes: effect === "read" ? undefined : this.#changesBy(copy, call, args),
    });
    if (effect !== "read") this.#writes.push(targetOf(call));
  }

  /** Whether a write that was not sent might have changed what this read gives. */
  mayAffect(read: CallState): boolean {
    const target = targetOf(read);
    return this.#writes.some((write) => mayAffect(write, target));
  }

  surelyAffects(read: CallState): boolean {
    const target = targetOf(read);
    return this.#writes.some((write) => surelyAffects(write, target));
  }

  #changesBy({ history, state }: ProgramCopy, write: CallState, args: JsonObject): ChangedRead[] | undefined {
    if (this.#diffMs > PREVIEW_LIMITS.diffMs) return undefined;
    const startedAt = performance.now();
    const change = this.#reads
      .readsBefore(write, history, state)
      .toReversed()
      .values()
      .map((read) => writeDiff(read, args))
      .find(Boolean);
    this.#diffMs += performance.now() - startedAt;
    return change && [change];
  }
}

/** `before` is the run's state when it was previewed, and `own` the ids of the decision's own calls. */
export function expectedCall(call: PreviewedCall, before: RunState, own: ReadonlySet<string>): ExpectedCall {
  const { id, tool, args, references, toolDigest, gated, asksAgain } = call;
  const status = gated && asksAgain === undefined && !own.has(id) ? "approved" : "listed";
  return { id, tool, args, references, toolDigest, status, isRequested: before.calls.has(id) || undefined };
}
