// A run's calls as the learner is shown them.
import type { FinishedCall } from "@reprise/contracts";
import type { CallState, RunState } from "@reprise/run";
import { isExactInteger, isJsonObject, type Json } from "@reprise/util/json";

const PREVIEW_CHARS_MAX = 8000;
const CALLS_MAX = 40;
const DEPTH_MAX = 8;

/**
 * A value of the same shape that is short enough to send. It is filled in order, and a string is whole or absent,
 * unless it is the entire value, so that half an identifier is never taken for one.
 */
export function previewOf(root: Json): Json {
  if (typeof root === "string") return root.slice(0, PREVIEW_CHARS_MAX).toWellFormed();
  let room = PREVIEW_CHARS_MAX;
  const cut = (value: Json, depth: number): Json | undefined => {
    if (typeof value !== "object" || value === null || isExactInteger(value)) {
      const size = String(isExactInteger(value) ? value.rawJSON : value).length + 3;
      if (size > room) return undefined;
      room -= size;
      return value;
    }
    if (depth === DEPTH_MAX) return undefined;
    room -= 3;
    const kept: [string, Json][] = [];
    for (const [key, child] of Object.entries(value)) {
      room -= key.length + 3;
      const inner = room > 0 ? cut(child, depth + 1) : undefined;
      if (inner !== undefined) kept.push([key, inner]);
      else if (room <= 0 || !isJsonObject(value)) break;
    }
    return isJsonObject(value) ? Object.fromEntries(kept) : kept.map(([, item]) => item);
  };
  return cut(root, 0) ?? null;
}

export function pastCallOf({
  tool,
  args,
  outcome,
}: Pick<CallState, "tool" | "args" | "outcome">): FinishedCall {
  const shown = { tool, args: previewOf(args) as CallState["args"] };
  return outcome?.kind === "value" ? { ...shown, result: previewOf(outcome.value) } : shown;
}

/** The latest of the calls that pass `isWanted`, in the order in which the program made them. */
export function latestCalls(state: RunState, isWanted: (call: CallState) => boolean): CallState[] {
  return [...state.calls.values()].filter(isWanted).slice(-CALLS_MAX);
}
