// What a program is given for a tool's result that is well formed and no error.
import { isJsonObject, type Json, type JsonObject } from "./json.ts";

const MIGHT_LOSE_DIGITS = /\d{16}|\de\+?\d{3}/i;

function refuseRounding(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== "number" || Number.isSafeInteger(value)) return value;
  if (!Number.isFinite(value) || /^-?\d+$/.test(context?.source ?? ""))
    throw new RangeError("It would be rounded.");
  return value;
}

/** An object or array in which no number would be rounded, or else the text as it is. */
function valueOfText(text: string): Json {
  if (!/^\s*[[{]/.test(text)) return text;
  try {
    return JSON.parse(text, MIGHT_LOSE_DIGITS.test(text) ? refuseRounding : undefined) as Json;
  } catch {
    return text;
  }
}

const isText = (block: Json): block is { type: "text"; text: string } =>
  isJsonObject(block) && block.type === "text" && typeof block.text === "string";

export const textOf = (blocks: readonly Json[]): string =>
  blocks
    .filter(isText)
    .map(({ text }) => text)
    .join("\n");

export const blocksOf = ({ content }: JsonObject): readonly Json[] => (Array.isArray(content) ? content : []);

/** Several blocks that are each the text of a JSON object. */
function listIn(blocks: readonly Json[]): Json[] | undefined {
  if (blocks.length < 2) return undefined;
  const items = blocks.map((block) => valueOfText(textOf([block])));
  return items.every(isJsonObject) ? items : undefined;
}

function structuredOf(result: JsonObject): Json | undefined {
  if (result.structuredContent !== null) return result.structuredContent;
  // Many servers write null for "none", beside the text that is the real answer.
  const blocks = blocksOf(result);
  return ["", "null"].includes(textOf(blocks)) && blocks.every(isText) ? null : undefined;
}

/** The part of the result that its value is made from, with no text parsed yet. */
export function answerOf(result: JsonObject): Json {
  const [structured, blocks] = [structuredOf(result), blocksOf(result)];
  if (structured !== undefined) return structured;
  return blocks.every(isText) ? textOf(blocks) : blocks;
}

export function valueOfResult(result: JsonObject, { blockLists = true } = {}): Json {
  const answer = answerOf(result);
  if (typeof answer !== "string" || structuredOf(result) !== undefined) return answer;
  return (blockLists ? listIn(blocksOf(result)) : undefined) ?? valueOfText(answer);
}
