// The 2026 revision repeats arguments marked `x-mcp-header` as headers. The SDK leaves out an unsafe integer.
import { isExactInteger, isJsonObject, type Json, type JsonObject } from "@reprise/util/json";

const HEADER_NAME = /^[!#$%&'*+\-.^_`|~\w]+$/;
const PRINTABLE = /^[!-~]([\t -~]*[!-~])?$/;
const LOOKS_ENCODED = /^=\?base64\?.*\?=$/;

function headerValue(value: Json): string | undefined {
  if (typeof value === "number" || typeof value === "boolean" || isExactInteger(value))
    return JSON.stringify(value);
  if (typeof value !== "string") return undefined;
  const isPlain = PRINTABLE.test(value) && !LOOKS_ENCODED.test(value);
  return isPlain ? value : `=?base64?${Buffer.from(value).toString("base64")}?=`;
}

export function paramHeaders({ properties }: JsonObject, args: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [key, value] of Object.entries(args)) {
    const property = isJsonObject(properties) ? properties[key] : undefined;
    if (!isJsonObject(property)) continue;
    const name = property["x-mcp-header"];
    if (isJsonObject(value)) Object.assign(headers, paramHeaders(property, value));
    else if (typeof name === "string" && HEADER_NAME.test(name)) {
      const text = headerValue(value);
      if (text !== undefined) headers[`Mcp-Param-${name}`] = text;
    }
  }
  return headers;
}
