// The tools that a model is offered.
import { type CatalogueTool, isJsonObject, type JsonObject } from "@reprise/contracts";
import { callsOf, type ConversationState, type MessageState } from "@reprise/conversations";
import { cut } from "../prompt/fit.ts";
import { DISCOVER, EXECUTE, functionName } from "./names.ts";

const DESCRIPTION_CHARS_MAX = 400;
const SCHEMA_CHARS_MAX = 2500;

export interface ToolDefinition {
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonObject;
}

const OWN_TOOLS: readonly ToolDefinition[] = [
  {
    name: DISCOVER,
    description: "Finds more tools for a task, with their TypeScript signatures.",
    parameters: { type: "object", properties: { intent: { type: "string" } }, required: ["intent"] },
  },
  {
    name: EXECUTE,
    description:
      "Runs TypeScript, to combine calls or to pick from a large result. code is an async function body that " +
      "calls await mcp.<server>.<tool>(input) or capabilities.<name>(input), and returns what you need. " +
      "No import or fetch.",
    parameters: { type: "object", properties: { code: { type: "string" } }, required: ["code"] },
  },
];

/** A large schema is given as the types of its own properties. `discover` has the rest. */
function parametersOf({ inputSchema }: CatalogueTool): JsonObject {
  const { $schema: _dialect, ...schema } = inputSchema;
  const { properties, required } = schema;
  const whole = { properties: {}, ...schema, type: "object" };
  if (JSON.stringify(whole).length <= SCHEMA_CHARS_MAX) return whole;
  const outlines = Object.entries(isJsonObject(properties) ? properties : {}).map(([name, property]) => {
    const type = isJsonObject(property) ? property.type : undefined;
    if (typeof type !== "string") return [name, {}];
    return [name, type === "array" ? { type, items: {} } : { type }];
  });
  return { type: "object", properties: Object.fromEntries(outlines), ...(required && { required }) };
}

function toolsMetIn(message: MessageState | undefined): string[] {
  return (message?.stages ?? []).flatMap(callsOf).flatMap(({ result }) => result?.tools ?? []);
}

/** What the model has since found or used, what was found for the message, and what the message before it used. */
export function toolsToOffer(
  state: ConversationState,
  message: MessageState,
  catalogue: readonly CatalogueTool[],
): ToolDefinition[] {
  const previous = state[state.indexOf(message) - 1];
  const ids = new Set([...toolsMetIn(message), ...(message.found ?? []), ...toolsMetIn(previous)]);
  const upstream = [...ids]
    .flatMap((id) => catalogue.find((tool) => tool.id === id && tool.verdict !== "deny") ?? [])
    .map((tool) => ({
      name: functionName(tool.id),
      description: cut(tool.description, DESCRIPTION_CHARS_MAX),
      parameters: parametersOf(tool),
    }));
  return [...OWN_TOOLS, ...upstream];
}
