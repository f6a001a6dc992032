// What a write would change, going by the read that it follows from.
import type { ChangedRead } from "@reprise/contracts";
import type { CallState } from "@reprise/run";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { changeFrom } from "./result-diff.ts";

const HOLDS_WHOLE_TEXT = /^(new_?)?(contents?|text|body|data|value)$/i;

function pick(object: JsonObject, keys: readonly string[]): Json {
  return keys.length === 1 && typeof object[keys[0]!] === "string"
    ? object[keys[0]!]!
    : Object.fromEntries(keys.map((key) => [key, object[key]!]));
}

/** The fields that the result and the write both have, or else the result's text and the argument that replaces it. */
function beforeAndAfter(read: CallState, result: Json, args: JsonObject): [Json, Json] | undefined {
  const written = Object.keys(args).filter((key) => !Object.hasOwn(read.args, key));
  if (isJsonObject(result)) {
    const shared = written.filter((key) => Object.hasOwn(result, key));
    if (shared.length > 0) return [pick(result, shared), pick(args, shared)];
  }
  const key = written.find((name) => HOLDS_WHOLE_TEXT.test(name) && typeof args[name] === "string");
  return typeof result === "string" && key !== undefined ? [result, args[key]!] : undefined;
}

/** Nothing if no argument of the write stands for what the read gave. */
export function writeDiff(read: CallState, args: JsonObject): ChangedRead | undefined {
  const pair = read.outcome?.kind === "value" && beforeAndAfter(read, read.outcome.value, args);
  if (!pair) return undefined;
  const diff = changeFrom({ kind: "value", value: pair[0] }, { kind: "value", value: pair[1] });
  return { tool: read.tool, args: read.args, diff: diff ?? "" };
}
