// Reads a server's tools page by page. One bad tool or cursor costs a warning, never the whole list.
import { ProtocolError, SdkHttpError } from "@modelcontextprotocol/client";
import { isJsonObject, type Json, type JsonObject, nestsDeeperThan } from "@reprise/util/json";
import type { ListedTool } from "../call/call.ts";
import { unreadable, UnreadableError } from "../protocol/errors.ts";
import { isBlank, listOf, membersOf, rounded } from "../protocol/members.ts";
import { normalizeSchema } from "../protocol/schema.ts";

const PAGES_MAX = 1000;
const TOOLS_MAX = 10_000;
const TOOL_BYTES_MAX = 1024 * 1024;
const TOOL_NESTING_MAX = 200;
/** For a server that a tenant has registered, since every replica keeps its list in memory. */
export const REGISTERED_LIST_BYTES_MAX = 8 * 1024 * 1024;

const MEMBERS = ["name", "description", "inputSchema", "outputSchema", "annotations"];
const HINTS = ["readOnlyHint", "idempotentHint", "destructiveHint", "openWorldHint"];

/** Clients refuse a whole list over one annotation of the wrong type. */
function annotationsOf(given: Json | undefined): JsonObject {
  const isValid = ([name, value]: [string, Json]): boolean =>
    name === "title" ? typeof value === "string" : !HINTS.includes(name) || typeof value === "boolean";
  return Object.fromEntries(Object.entries(membersOf(given, HINTS)).filter(isValid));
}

function listedTool(given: Json): ListedTool | string {
  // Validators take a bound such as 2^63 - 1 only as a plain number.
  const tool = membersOf(rounded(given), MEMBERS);
  if (typeof tool.name !== "string" || tool.name === "") return "A tool with no name was left out.";
  if (nestsDeeperThan(tool, TOOL_NESTING_MAX) || Buffer.byteLength(JSON.stringify(tool)) > TOOL_BYTES_MAX) {
    return `The tool ${tool.name.slice(0, 100)} was left out: a definition may have ${TOOL_BYTES_MAX} bytes and ${TOOL_NESTING_MAX} levels.`;
  }
  const annotations = annotationsOf(tool.annotations);
  const { readOnlyHint, idempotentHint, destructiveHint } = annotations;
  const changes = idempotentHint === true ? "idempotent" : "write";
  const declaresWrite = readOnlyHint === false || (readOnlyHint !== true && destructiveHint === true);
  const { inputSchema, outputSchema, execution } = tool;
  // Go writes a schema that was never set as `{ "type": "" }`.
  const isSet = (schema: Json | undefined): schema is JsonObject =>
    isJsonObject(schema) && !(schema.type === "" && isBlank(schema));
  const needsTask = membersOf(execution, ["taskSupport"]).taskSupport === "required";
  return {
    name: tool.name,
    ...(typeof tool.title === "string" && { title: tool.title }),
    description: [tool.description, tool.title].find((text) => typeof text === "string") ?? "",
    inputSchema: isSet(inputSchema) ? normalizeSchema(inputSchema) : { type: "object" },
    ...(isSet(outputSchema) && { outputSchema: normalizeSchema(outputSchema) }),
    ...(Object.keys(annotations).length > 0 && { annotations }),
    hint: readOnlyHint === true ? "read" : changes,
    ...(declaresWrite && { declaresWrite }),
    ...(typeof destructiveHint === "boolean" && { destructiveHint }),
    ...(needsTask && { needsTask }),
  };
}

/** An empty list may be written as null, or left out. */
function toolsOf(page: JsonObject): readonly Json[] {
  const isEmpty = page.tools === undefined && Object.values(page).every((member) => !listOf(member)?.length);
  // PHP writes a list that is keyed by name as an object.
  const keyed = Object.values(membersOf(page.tools));
  const isKeyed = keyed.length > 0 && keyed.every((tool) => membersOf(tool).name !== undefined);
  const tools = isEmpty ? [] : (listOf(page.tools) ?? (isKeyed ? keyed : undefined));
  if (!tools) throw new UnreadableError(unreadable("tools/list", "it holds no list of tools"));
  return tools;
}

const isRefusal = (error: unknown): boolean =>
  error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);

export async function readToolList(
  fetchPage: (cursor: string | undefined) => Promise<JsonObject>,
  warn: (message: string) => void,
  bytesMax?: number,
): Promise<ListedTool[]> {
  const tools = new Map<string, ListedTool>();
  const cursors = new Set<string>();
  let bytes = 0;
  for (let cursor: string | undefined; ;) {
    // An empty cursor is a valid one, but it is also how Go writes "none", and such a server may refuse it.
    const reply: JsonObject = await fetchPage(cursor).catch((error: unknown) => {
      if (cursor === "" && isRefusal(error)) return {};
      throw error;
    });
    const page = membersOf(reply, ["tools", "nextCursor"]);
    if (bytesMax !== undefined && (bytes += Buffer.byteLength(JSON.stringify(page))) > bytesMax)
      throw new Error(`Its list of tools is over the limit of ${bytesMax} bytes.`);
    for (const tool of toolsOf(page).map(listedTool)) {
      if (typeof tool === "string") warn(tool);
      else if (!tools.has(tool.name)) tools.set(tool.name, tool);
    }
    if (tools.size > TOOLS_MAX || cursors.size >= PAGES_MAX) {
      warn(`The list of tools was cut off at the limit of ${TOOLS_MAX} tools or ${PAGES_MAX} pages.`);
      break;
    }
    const next =
      typeof page.nextCursor === "number" && page.nextCursor ? String(page.nextCursor) : page.nextCursor;
    // A server that takes the empty cursor for none has begun again at the first page.
    if (typeof next !== "string" || (cursor === "" && cursors.has(next))) break;
    if (cursors.has(next)) {
      warn("The list of tools repeats a cursor, so the rest of it cannot be read.");
      break;
    }
    cursor = next;
    cursors.add(cursor);
  }
  return [...tools.values()].slice(0, TOOLS_MAX);
}
