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

/** Each `x-mcp-header` in a schema's properties, with the types of its property. */
function markedIn({ properties }: JsonObject): { name: Json; types: Json[] }[] {
  return Object.values(isJsonObject(properties) ? properties : {})
    .filter(isJsonObject)
    .flatMap((property) => {
      const { "x-mcp-header": name, type = [] } = property;
      return [...(name === undefined ? [] : [{ name, types: [type].flat() }]), ...markedIn(property)];
    });
}

/** The specification has a client leave out a tool whose marks are not valid. */
export function hasValidHeaderMarks(schema: JsonObject): boolean {
  const marked = markedIn(schema);
  const names = marked.map(({ name }) => (typeof name === "string" ? name.toLowerCase() : ""));
  const canBeHeader = (types: Json[]): boolean =>
    types.length === 0 || types.some((type) => type === "string" || type === "integer" || type === "boolean");
  return (
    names.every((name) => HEADER_NAME.test(name)) &&
    new Set(names).size === names.length &&
    marked.every(({ types }) => canBeHeader(types))
  );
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
