// Reads a server's tools page by page. One bad tool or cursor costs a warning, never the whole list.
import { isJsonObject, type Json, type JsonObject, nestsDeeperThan } from "@reprise/contracts";
import type { ListedTool } from "./call.ts";

const PAGES_MAX = 1000;
const TOOLS_MAX = 10_000;
const TOOL_BYTES_MAX = 1024 * 1024;
const TOOL_NESTING_MAX = 200;
/** For a server that a tenant has registered, since every replica keeps its list in memory. */
export const REGISTERED_LIST_BYTES_MAX = 8 * 1024 * 1024;

function listedTool(tool: Json): ListedTool | string {
  if (!isJsonObject(tool) || typeof tool.name !== "string" || tool.name === "")
    return "A tool with no name was left out.";
  if (nestsDeeperThan(tool, TOOL_NESTING_MAX) || Buffer.byteLength(JSON.stringify(tool)) > TOOL_BYTES_MAX) {
    return `The tool ${tool.name.slice(0, 100)} was left out: a definition may have ${TOOL_BYTES_MAX} bytes and ${TOOL_NESTING_MAX} levels.`;
  }
  const { readOnlyHint, idempotentHint, destructiveHint } = isJsonObject(tool.annotations)
    ? tool.annotations
    : ({} as JsonObject);
  const changes = idempotentHint === true ? "idempotent" : "write";
  const declaresWrite = readOnlyHint === false || (readOnlyHint !== true && destructiveHint === true);
  return {
    name: tool.name,
    description: [tool.description, tool.title].find((text) => typeof text === "string") ?? "",
    inputSchema: isJsonObject(tool.inputSchema) ? tool.inputSchema : { type: "object" },
    ...(isJsonObject(tool.outputSchema) && { outputSchema: tool.outputSchema }),
    hint: readOnlyHint === true ? "read" : changes,
    ...(declaresWrite && { declaresWrite }),
  };
}

export async function readToolList(
  fetchPage: (cursor: string | undefined) => Promise<JsonObject>,
  warn: (message: string) => void,
  bytesMax?: number,
): Promise<ListedTool[]> {
  const tools = new Map<string, ListedTool>();
  const cursors = new Set<string>();
  let bytes = 0;
  for (let cursor: string | undefined; ;) {
    const page = await fetchPage(cursor);
    if (!Array.isArray(page.tools)) throw new Error("Its answer to tools/list holds no list of tools.");
    if (bytesMax !== undefined && (bytes += Buffer.byteLength(JSON.stringify(page))) > bytesMax)
      throw new Error(`Its list of tools is over the limit of ${bytesMax} bytes.`);
    for (const tool of page.tools.map(listedTool)) {
      if (typeof tool === "string") warn(tool);
      else if (!tools.has(tool.name)) tools.set(tool.name, tool);
    }
    if (tools.size > TOOLS_MAX || cursors.size >= PAGES_MAX) {
      warn(`The list of tools was cut off at the limit of ${TOOLS_MAX} tools or ${PAGES_MAX} pages.`);
      break;
    }
    if (typeof page.nextCursor !== "string") break;
    if (cursors.has(page.nextCursor)) {
      warn("The list of tools repeats a cursor, so the rest of it cannot be read.");
      break;
    }
    cursor = page.nextCursor;
    cursors.add(cursor);
  }
  return [...tools.values()].slice(0, TOOLS_MAX);
}
