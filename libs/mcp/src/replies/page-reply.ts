import type { CallToolResult } from "@modelcontextprotocol/server";
import { RefusedError, type RunView } from "@reprise/contracts";
import { fittingStart, jsonReply, sizeOf, startOf } from "./fit.ts";

const KEYS_SHOWN_CHARS_MAX = 300;

function valueAt(root: object, path: string): unknown {
  const tokens = path === "" ? [] : path.replace(/^\//, "").split("/");
  return tokens.reduce<unknown>((value, token) => {
    const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
    const holder = (typeof value === "object" && value !== null ? value : {}) as Record<string, unknown>;
    if (Object.hasOwn(holder, key) && holder[key] !== undefined) return holder[key];
    const keys = Object.keys(holder).filter((one) => holder[one] !== undefined);
    const held = Array.isArray(holder)
      ? `${keys.length} items`
      : startOf(keys.join(", "), KEYS_SHOWN_CHARS_MAX);
    throw new RefusedError(
      "not_found",
      `The run has nothing at ${path}. Where ${key} would be, it has: ${held || "no keys"}.`,
    );
  }, root);
}

/** One page of a string, or of any other value as JSON. The pages' texts, joined, are the whole. */
export function pageReply(view: RunView, path: string, offset: number, charsMax: number): CallToolResult {
  const value = valueAt(view, path);
  const [format, whole] = typeof value === "string" ? ["text", value] : ["json", JSON.stringify(value)];
  if (offset > whole.length) {
    throw new RefusedError(
      "invalid_request",
      `The offset is past the end: ${path} has ${whole.length} characters.`,
    );
  }
  const page = { run: view.id, path, format, chars: whole.length, offset };
  const text = fittingStart(
    whole.slice(offset),
    charsMax - sizeOf({ ...page, nextOffset: whole.length, text: "" }),
  );
  const end = offset + text.length;
  return jsonReply({ ...page, nextOffset: end < whole.length ? end : undefined, text });
}
