import type { RunView } from "@reprise/contracts";
import type { Catalogue } from "@reprise/control";
import { addResult, observedSchema } from "@reprise/language/shapes";
import { observedType } from "@reprise/language/signatures";
import { type RunState, toolValueOf } from "@reprise/run";
import type { Json } from "@reprise/util/json";

const TOOLS_MAX = 6;
const RESULTS_A_TOOL_MAX = 3;
const TYPE_CHARS_MAX = 1200;
/** Half of the shortest MCP reply that can be configured. */
const ALL_TYPES_CHARS_MAX = 2000;

/** The types of what a run last had from tools that declare none, latest first. It needs no learner. */
export function resultShapes(state: RunState, catalogue: Catalogue): RunView["shapes"] {
  const latest = new Map<string, Json[]>();
  for (const call of [...state.calls.values()].reverse()) {
    const value = toolValueOf(call);
    const values = latest.get(call.tool) ?? [];
    if (value !== undefined && values.length < RESULTS_A_TOOL_MAX) latest.set(call.tool, [value, ...values]);
  }
  const undeclared = catalogue
    .flatMap(({ tools }) => tools)
    .filter((tool) => latest.has(tool.id) && !tool.outputSchema);
  const tools = [...latest.keys()].flatMap((id) => undeclared.find((tool) => tool.id === id) ?? []);
  const shapes = [];
  let charsLeft = ALL_TYPES_CHARS_MAX;
  for (const tool of tools.slice(0, TOOLS_MAX)) {
    const shape = (latest.get(tool.id) ?? []).reduce(addResult, {});
    const type = observedType(observedSchema(shape, tool), Math.min(charsLeft, TYPE_CHARS_MAX));
    charsLeft -= type.length;
    shapes.push({ tool: tool.id, type });
  }
  return shapes.length > 0 ? shapes : undefined;
}
