// The tools that a model is offered.
import type { CatalogueTool } from "@reprise/contracts";
import { callsOf, type ConversationState, type MessageState } from "@reprise/conversations";
import type { JsonObject } from "@reprise/util/json";
import { cut } from "../text/fit.ts";
import { DISCOVER, EXECUTE, functionName } from "./names.ts";
import { parametersOf } from "./parameters.ts";

const DESCRIPTION_CHARS_MAX = 400;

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
      "No import or fetch. continues: a failed run to go on from.",
    parameters: {
      type: "object",
      properties: { code: { type: "string" }, continues: { type: "string" } },
      required: ["code"],
    },
  },
];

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
      parameters: parametersOf(tool.inputSchema),
    }));
  return [...OWN_TOOLS, ...upstream];
}
