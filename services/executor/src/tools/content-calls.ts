import { CONTENT_METHODS, STD_SERVER } from "@reprise/contracts";
import { parseUri } from "@reprise/util/content-names";
import type { JsonObject } from "@reprise/util/json";
import { resolveTool, withoutStyle } from "@reprise/util/tool-names";

interface PathCall {
  readonly path: readonly string[];
  readonly args: JsonObject;
}

/**
 * Turns a call to `std.read_resource` or `std.get_prompt` into a call to the server that it names, before policy sees
 * it. One with faulty arguments stays as it is, for its schema to say what is wrong.
 */
export function toNamedServer<Call extends PathCall>(call: Call): Call {
  if (withoutStyle(call.path[0] ?? "") !== STD_SERVER.name) return call;
  const tool = resolveTool([STD_SERVER], call.path);
  const { server, uri, name, arguments: given } = call.args;
  if (tool.kind !== "found" || typeof server !== "string") return call;
  if (tool.found.name === "get_prompt" && typeof name === "string") {
    const args = { name, ...(given !== undefined && { arguments: given }) };
    return { ...call, path: [server, CONTENT_METHODS.prompts.name], args };
  }
  if (tool.found.name !== "read_resource" || typeof uri !== "string") return call;
  // An agent knows a resource by the URI that Reprise listed, and rules are written for the server's own.
  const listed = parseUri(uri);
  const own = listed && withoutStyle(listed.server) === withoutStyle(server) ? listed.own : uri;
  return { ...call, path: [server, CONTENT_METHODS.resources.name], args: { uri: own } };
}
