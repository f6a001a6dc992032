// Tool calls that a model writes as JSON in its text, as small ones do.
import { isJsonObject, type JsonObject, tryParseJson } from "@reprise/util/json";
import type { ToolNames } from "../tools/names.ts";

/** A call as it was written. `args` is an object, the JSON text of one, or something that is neither. */
export interface WrittenCall {
  readonly name: string;
  readonly args: unknown;
  /** It is meant as a call, but is in a form that is not read. */
  readonly isMalformed?: boolean;
  readonly providerFields?: JsonObject | undefined;
}

interface SplitText {
  readonly calls: WrittenCall[];
  readonly words: string;
}

const NAME_KEYS = ["name", "tool", "tool_name", "function"];
const ARGUMENT_KEYS = ["arguments", "args", "parameters", "input"];
/** What models wrap calls in, and which says nothing once they are taken out. */
const WRAPPING = /<\/?tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|```\w*/g;
/** How a call opens in the formats that models are trained on, if the server has not taken it out. */
const CALL_MARK = /^[ \t]*(?:<tool_call>|<function=|\[TOOL_CALLS\]|<\|python_tag\|>)/m;
const FUNCTION_CALL = /^\[?([\w.:-]+)\((.*)\)\]?$/s;
const NAMES_TRIED_MAX = 8;
const CALL_START = /^\{\s*"(?:name|tool|tool_name)"\s*:\s*"([^"]{1,200})"/;
const CALL_STUB = /^\[?\s*\{\s*"(?:name|tool|tool_name)"\s*:\s*"([^"]*)("[^{}]*)?$/;

/** Where the object that opens at `start` closes, or the end of the text. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  let isInString = false;
  for (let index = start; index < text.length; index += 1) {
    const character = text[index];
    if (character === "\\") index += 1;
    else if (character === '"') isInString = !isInString;
    else if (!isInString && character === "{") depth += 1;
    else if (!isInString && character === "}" && (depth -= 1) === 0) return index + 1;
  }
  return text.length;
}

function objectsIn(text: string): { start: number; source: string }[] {
  const objects = [];
  const opening = /\{\s*"/g;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    opening.lastIndex = endOfObject(text, match.index);
    objects.push({ start: match.index, source: text.slice(match.index, opening.lastIndex) });
  }
  return objects;
}

function nameIn(object: JsonObject): string | undefined {
  return NAME_KEYS.map((key) => object[key]).find((value) => typeof value === "string");
}

function callIn(object: JsonObject): WrittenCall[] {
  const inner = isJsonObject(object.function) ? object.function : object;
  const name = nameIn(inner);
  const argumentKey = ARGUMENT_KEYS.find((key) => key in inner);
  // `{ "name": "Ana", "age": 31 }` is data, and an object with a description is a tool's definition.
  if (name === undefined || argumentKey === undefined || "description" in inner) return [];
  return [{ name, args: inner[argumentKey] }];
}

function callsIn(source: string): WrittenCall[] {
  const value = tryParseJson(source);
  if (!isJsonObject(value)) {
    const name = CALL_START.exec(source)?.[1];
    const hasArguments = ARGUMENT_KEYS.some((key) => source.includes(`"${key}"`));
    return name !== undefined && hasArguments ? [{ name, args: source }] : [];
  }
  return (Array.isArray(value.tool_calls) ? value.tool_calls : [value]).filter(isJsonObject).flatMap(callIn);
}

/** A text that is nothing but `tool(…)`, or an object that names a tool and has no place for arguments. */
function bareCall(text: string, names: ToolNames): WrittenCall | undefined {
  const bare = text.replace(WRAPPING, "").trim();
  const [, called = "", args] = FUNCTION_CALL.exec(bare) ?? [];
  if (names.has(called)) return { name: called, args };
  const object = tryParseJson(bare);
  if (!isJsonObject(object) || "description" in object) return undefined;
  const name = nameIn(object) ?? "";
  return names.has(name) ? { name, args: {}, isMalformed: Object.keys(object).length > 1 } : undefined;
}

/** What is left of a call that cannot be read must not pass for the answer. */
function splitOddCall(text: string, names: ToolNames): SplitText {
  const bare = bareCall(text, names);
  if (bare) return { calls: [bare], words: "" };
  const start = text.search(CALL_MARK);
  const before = text.slice(0, start);
  const isQuoted = before.split("```").length % 2 === 0;
  if (start < 0 || isQuoted) return { calls: [], words: text };
  const tried = text.slice(start).split(/[^\w.:-]+/, NAMES_TRIED_MAX);
  const name = tried.find((word) => names.has(word)) ?? "unknown";
  return { calls: [{ name, args: {}, isMalformed: true }], words: before.trim() };
}

/** Whether a text that was cut off had begun as a call, and got no further than the tool's name. */
export function beginsAsCall(text: string, names: ToolNames): boolean {
  const [, name, closed] = CALL_STUB.exec(text.replace(WRAPPING, "").trim()) ?? [];
  return name !== undefined && (closed === undefined || names.has(name));
}

/** Splits a text into its calls and the words round them. Amid words, only a known tool's name makes a call. */
export function splitCalls(text: string, names: ToolNames): SplitText {
  const found: WrittenCall[] = [];
  let rest = "";
  let from = 0;
  for (const { start, source } of objectsIn(text)) {
    const calls = callsIn(source);
    if (calls.length === 0) continue;
    found.push(...calls);
    rest += text.slice(from, start);
    from = start + source.length;
  }
  rest = (rest + text.slice(from)).replace(WRAPPING, "");
  const words = /[\p{L}\p{N}]/u.test(rest) ? rest.trim() : "";
  const isMeant = words === "" || text.includes("<tool_call>");
  const calls = found.filter(({ name }) => isMeant || names.resolve(name) !== undefined);
  return calls.length > 0 ? { calls, words } : splitOddCall(text, names);
}
