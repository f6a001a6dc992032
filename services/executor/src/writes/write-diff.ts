// What a write would change, going by the read that it follows from.
import type { ChangedRead } from "@reprise/contracts";
import type { CallState } from "@reprise/run";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { changeFrom } from "./result-diff.ts";

const HOLDS_WHOLE_TEXT = /^(new_?)?(contents?|text|body|data|value)$/i;

interface Comparison {
  readonly before: Json;
  readonly after: Json;
  readonly replaces: string[];
}

function pick(object: JsonObject, keys: readonly string[]): Json {
  return keys.length === 1 && typeof object[keys[0]!] === "string"
    ? object[keys[0]!]!
    : Object.fromEntries(keys.map((key) => [key, object[key]!]));
}

/** The fields that the result and the write both have, or else the result's text and the argument that replaces it. */
function beforeAndAfter(read: CallState, result: Json, args: JsonObject): Comparison | undefined {
  const written = Object.keys(args).filter((key) => !Object.hasOwn(read.args, key));
  if (isJsonObject(result)) {
    const shared = written.filter((key) => Object.hasOwn(result, key));
    if (shared.length > 0)
      return { before: pick(result, shared), after: pick(args, shared), replaces: shared };
  }
  const key = written.find((name) => HOLDS_WHOLE_TEXT.test(name) && typeof args[name] === "string");
  return typeof result === "string" && key !== undefined
    ? { before: result, after: args[key]!, replaces: [key] }
    : undefined;
}

/** Nothing if no argument of the write stands for what the read gave. */
export function writeDiff(read: CallState, args: JsonObject): ChangedRead | undefined {
  const pair = read.outcome?.kind === "value" && beforeAndAfter(read, read.outcome.value, args);
  if (!pair) return undefined;
  const diff = changeFrom({ kind: "value", value: pair.before }, { kind: "value", value: pair.after });
  return { tool: read.tool, args: read.args, diff: diff ?? "", replaces: pair.replaces };
}
