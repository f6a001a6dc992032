// Why a call asks although a preview was approved.
import type { Decision } from "@reprise/contracts";
import { type CallState, fillExpected, type RunState, stillExpected } from "@reprise/run";
import { type JsonObject, sameJson } from "@reprise/util/json";
import { changeFrom } from "../writes/result-diff.ts";
import { listed } from "../writes/warnings.ts";

const CALLS_MAX = 5;
const CANDIDATES_MAX = 200;
const VALUE_CHARS_MAX = 80;

interface Explanation {
  readonly message: string;
  readonly difference?: NonNullable<Decision["differences"]>[number];
}

function differingKeys(a: JsonObject, b: JsonObject): string[] {
  const differs = (key: string): boolean =>
    typeof a[key] === "object" ? !sameJson(a[key], b[key]) : a[key] !== b[key];
  return Object.keys({ ...a, ...b }).filter(differs);
}

/** The starts of two long values are often the same, so those are left to the diff. */
function describeChange(key: string, shown: JsonObject, args: JsonObject): string {
  const [was, is] = [shown, args].map((it) =>
    Object.hasOwn(it, key) ? JSON.stringify(it[key]) : "absent",
  ) as [string, string];
  return Math.max(was.length, is.length) > VALUE_CHARS_MAX
    ? `${key} has changed`
    : `${key} is ${is}, not ${was}`;
}

function explain(state: RunState, call: CallState): Explanation {
  const { tool, args, id } = call;
  if (state.approvedPreview?.matched.includes(id)) {
    return {
      message: `The preview showed this call to ${tool}, but it was left out, or the tool or its policy has changed.`,
    };
  }
  const [nearest] = stillExpected(state, tool)
    .slice(0, CANDIDATES_MAX)
    .map((expected) => fillExpected(state, expected).args)
    .map((shown) => ({ shown, keys: differingKeys(shown, args) }))
    .sort((a, b) => a.keys.length - b.keys.length);
  if (!nearest) return { message: `The preview showed no further call to ${tool}.` };
  const { shown, keys } = nearest;
  const changes = keys.map((key) => describeChange(key, shown, args));
  const diff = changeFrom({ kind: "value", value: shown }, { kind: "value", value: args });
  return diff === undefined
    ? { message: `The preview showed this call to ${tool} with a result that is not known.` }
    : {
        message: `This call to ${tool} differs from the nearest one in the preview: ${listed(changes, "; ")}.`,
        difference: { call: id, diff },
      };
}

/** A call that has a reason of its own was held back by something else. */
export function differencesFromPreview(state: RunState, calls: readonly CallState[]): Explanation[] {
  if (!state.approvedPreview) return [];
  return calls
    .filter(({ origin, reason }) => origin === "program" && reason === undefined)
    .slice(0, CALLS_MAX)
    .map((call) => explain(state, call));
}
