// Whether two calls are one write. A retry often carries a new time, request id or count, and is the same all the same.
import type { ShownCall } from "@reprise/contracts";
import type { CallState, RunState } from "@reprise/run";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { inputsOf } from "../calls/run-inputs.ts";

const COUNTS_TRIES = /(attempt|retry|retries|tries|nonce)[^/]*$|\/try$/i;
const READS_CLOCK_OR_RANDOMNESS = /\b(Date|random|randomUUID|performance)\b/;

/** `similar`: they differ only in values that the program may have made up for each try. */
export type Likeness = "same" | "similar" | undefined;

type Leaves = ReadonlyMap<string, string>;

const leavesByArgs = new WeakMap<JsonObject, Leaves>();

function entriesOf(value: Json, path: string): [path: string, json: string][] {
  const inner = Array.isArray(value) || isJsonObject(value) ? Object.entries<Json>(value as JsonObject) : [];
  if (inner.length === 0) return [[path, JSON.stringify(value)]];
  return inner.flatMap(([key, item]) => entriesOf(item, `${path}/${key}`));
}

function leavesOf(args: JsonObject): Leaves {
  const leaves = leavesByArgs.get(args) ?? new Map(entriesOf(args, ""));
  leavesByArgs.set(args, leaves);
  return leaves;
}

/** Gives the comparison of a call with earlier writes. An edited write counts both as asked for and as sent. */
export function comparedWith(state: RunState, call: CallState): (earlier: ShownCall) => Likeness {
  const madeUp = new Map<string, boolean>();
  const isMadeUp = (json: string): boolean => {
    if (!madeUp.has(json)) {
      const text = json.replace(/^"|"$/g, "");
      // A capability's source is not at hand.
      const mayVary =
        call.within !== undefined || READS_CLOCK_OR_RANDOMNESS.test(JSON.stringify(state.submission.source));
      madeUp.set(json, mayVary && !inputsOf(state).some((input) => input.includes(text)));
    }
    return madeUp.get(json) === true;
  };
  const compare = (ours: Leaves, theirs: Leaves): Likeness => {
    if (ours.size !== theirs.size) return undefined;
    const differing = [...ours].filter(([path, json]) => theirs.get(path) !== json);
    if (differing.length === 0) return "same";
    const areIncidental = differing.every(
      ([path, json]) => theirs.has(path) && (COUNTS_TRIES.test(path) || isMadeUp(json)),
    );
    return areIncidental ? "similar" : undefined;
  };
  const versionsOf = ({ args, requestedArgs }: ShownCall): Leaves[] =>
    [args, requestedArgs ?? []].flat().map(leavesOf);
  return (earlier) => {
    if (call.tool !== earlier.tool) return undefined;
    const found = versionsOf(call).flatMap((ours) =>
      versionsOf(earlier).map((theirs) => compare(ours, theirs)),
    );
    return found.includes("same") ? "same" : found.find(Boolean);
  };
}
