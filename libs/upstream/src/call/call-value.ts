// From a server's `tools/call` result to what a program sees.
import { CONTENT_METHODS, hasBehavior, RUNTIME_VERSION } from "@reprise/contracts";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { answerOf, blocksOf, textOf, valueOfResult } from "@reprise/util/tool-value";
import { unreadable } from "../protocol/errors.ts";
import { isBlank, isEmptyList, isTrue, kindOf, listOf, membersOf, rounded } from "../protocol/members.ts";
import type { ToolCall, CallResult } from "./call.ts";

const MB = 1024 * 1024;
const STRING_BYTES_MAX = 500 * MB;
const MEMBERS = ["content", "structuredContent", "isError", "resultType", "_meta"];

/** A value often travels twice, once as escaped text, so a message may be several times its size. */
export function messageBytesFor(valueBytes: number): number {
  return Math.min(4 * valueBytes + 4 * MB, STRING_BYTES_MAX);
}

export function tooLarge(valueBytes: number): CallResult {
  const message = `The result is larger than the limit of ${valueBytes} bytes for one value (limits.valueBytes).`;
  return { kind: "error", message, limit: "valueBytes" };
}

function bytesOf(value: Json): number {
  try {
    return Buffer.byteLength(typeof value === "string" ? value : JSON.stringify(value));
  } catch {
    // Too deep to measure. Whoever takes the value enforces the limit on nesting.
    return 0;
  }
}

function blockOf(given: Json): Json {
  if (typeof given === "string") return { type: "text", text: given };
  if (!isJsonObject(given)) return given;
  const block = membersOf(given, ["type", "text", "mimeType"]);
  const { type = typeof block.text === "string" ? "text" : undefined, text = "" } = block;
  // Go's `omitempty` leaves an empty text out.
  if (type === "text")
    return { ...block, type, text: typeof text === "string" ? text : JSON.stringify(text) };
  return isJsonObject(block.resource) ? { ...block, resource: membersOf(block.resource) } : block;
}

/** The result as the specification would have it, or what is wrong with it. */
function normalizeResult(reply: JsonObject, { outputSchema }: ToolCall["tool"]): JsonObject | string {
  const {
    content,
    structuredContent,
    isError,
    resultType: _type,
    _meta,
    ...rest
  } = membersOf(reply, MEMBERS);
  const isOneBlock = typeof content === "string" || membersOf(content).type !== undefined;
  const blocks = content === undefined ? [] : (listOf(content) ?? (isOneBlock ? [content] : undefined));
  if (!blocks) return `its content is ${kindOf(content ?? null)}, not a list of blocks`;
  // A result with none of a result's members is the tool's own value. Drafts of the protocol had `toolResult`.
  const bare = content === undefined && !isBlank(rest) ? (rest.toolResult ?? rest) : undefined;
  const structured = structuredContent ?? bare ?? reply.structuredContent;
  const normalBlocks = blocks.filter((block) => block !== null).map(blockOf);
  // PHP writes "none" as an empty list too, beside the text that is the real answer.
  const isUnset = isEmptyList(structured) && !outputSchema && !["", "[]"].includes(textOf(normalBlocks));
  return {
    ...rest,
    content: normalBlocks,
    ...(structured !== undefined &&
      !isUnset && {
        structuredContent: isEmptyList(structured) && outputSchema?.type === "object" ? {} : structured,
      }),
    ...(isError !== undefined && { isError: isTrue(isError) }),
    ...(isJsonObject(_meta) && { _meta }),
  };
}

/** A resource's value is its contents, and a prompt's is the whole result. */
function contentOf(reply: JsonObject, method: string, raw: boolean, valueBytes: number): CallResult {
  const member = method === CONTENT_METHODS.resources.name ? "contents" : "messages";
  const { resultType: _type, ttlMs: _ttl, cacheScope: _scope, ...result } = membersOf(reply, [member]);
  const list = listOf(result[member]);
  if (!list)
    return { kind: "unknown", reason: unreadable(method, `it holds no ${member}`), retry: "useless" };
  const items = list.map((item) => membersOf(item));
  const value = member === "contents" && !raw ? items : { ...result, [member]: items };
  return bytesOf(value) > valueBytes ? tooLarge(valueBytes) : { kind: "value", value };
}

/** The output schema is not checked: the tool has run, so a mismatch must not read as "nothing happened". */
export function resultOf(
  reply: JsonObject,
  { tool, raw = false, runtime = RUNTIME_VERSION }: Pick<ToolCall, "tool" | "raw" | "runtime">,
  valueBytes: number,
): CallResult {
  if (tool.isMethod) return contentOf(reply, tool.name, raw, valueBytes);
  const result = hasBehavior(runtime, "normalResults") ? normalizeResult(reply, tool) : reply;
  if (typeof result === "string")
    return { kind: "unknown", reason: unreadable("tools/call", result), retry: "useless" };
  const { structuredContent, isError } = result;
  if (isError === true) {
    const message = textOf(blocksOf(result)) || "The tool reported an error and gave no text.";
    const details = structuredContent ?? undefined;
    if (bytesOf(message) + bytesOf(details ?? "") > valueBytes) return tooLarge(valueBytes);
    const isKeptWhole = raw && bytesOf(result) <= valueBytes;
    return {
      kind: "error",
      message,
      ...(details !== undefined && { details }),
      ...(isKeptWhole && { whole: result }),
    };
  }
  if (bytesOf(raw ? result : answerOf(result)) > valueBytes) return tooLarge(valueBytes);
  const blockLists = hasBehavior(runtime, "blockLists");
  return { kind: "value", value: raw ? result : valueOfResult(result, { blockLists }) };
}

/** Rounds long integers for a run that began before they were kept. */
export function forRuntime(result: CallResult, runtime: number = RUNTIME_VERSION): CallResult {
  if (hasBehavior(runtime, "exactIntegers")) return result;
  if (result.kind === "value") return { ...result, value: rounded(result.value) };
  if (result.kind !== "error" || result.details === undefined) return result;
  return { ...result, details: rounded(result.details) };
}
