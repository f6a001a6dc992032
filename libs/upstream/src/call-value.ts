// From a server's `tools/call` result to what a program sees.
import { isJsonObject, type Json, type JsonObject } from "@reprise/contracts";
import type { CallResult } from "./call.ts";

const MB = 1024 * 1024;
const STRING_BYTES_MAX = 500 * MB;
const MIGHT_LOSE_DIGITS = /\d{16}|\de\+?\d{3}/i;

/** A value often travels twice, once as escaped text, so a message may be several times its size. */
export function messageBytesFor(valueBytes: number): number {
  return Math.min(4 * valueBytes + 4 * MB, STRING_BYTES_MAX);
}

export function tooLarge(valueBytes: number): CallResult {
  const message = `The result is larger than the limit of ${valueBytes} bytes for one value (limits.valueBytes).`;
  return { kind: "error", message, limit: "valueBytes" };
}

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

const textOf = (blocks: readonly Json[]): string =>
  blocks
    .filter(isText)
    .map(({ text }) => text)
    .join("\n");

function bytesOf(value: Json): number {
  try {
    return Buffer.byteLength(typeof value === "string" ? value : JSON.stringify(value));
  } catch {
    // Too deep to measure. Whoever takes the value enforces the limit on nesting.
    return 0;
  }
}

/** The output schema is not checked: the tool has run, so a mismatch must not read as "nothing happened". */
export function resultOf(reply: JsonObject, valueBytes: number): CallResult {
  const { content, structuredContent, isError } = reply;
  const blocks: readonly Json[] = Array.isArray(content) ? content : [];
  // Many servers write null for "none", beside the text that is the real answer.
  const isStructured =
    structuredContent !== undefined &&
    (structuredContent !== null || (["", "null"].includes(textOf(blocks)) && blocks.every(isText)));
  if (isError === true) {
    const message = textOf(blocks) || "The tool reported an error and gave no text.";
    const details = structuredContent ?? undefined;
    if (bytesOf(message) + bytesOf(details ?? "") > valueBytes) return tooLarge(valueBytes);
    return { kind: "error", message, ...(details !== undefined && { details }) };
  }
  if (!isStructured && blocks.every(isText)) {
    const text = textOf(blocks);
    return bytesOf(text) > valueBytes ? tooLarge(valueBytes) : { kind: "value", value: valueOfText(text) };
  }
  const value = isStructured ? structuredContent : blocks;
  return bytesOf(value) > valueBytes ? tooLarge(valueBytes) : { kind: "value", value };
}
