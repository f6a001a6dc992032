import type { RunView } from "@reprise/contracts";
import type { Catalogue } from "@reprise/control";
import { addResult, observedSchema } from "@reprise/language/shapes";
import { observedType } from "@reprise/language/signatures";
import { type RunState, toolValueOf } from "@reprise/run";
import type { Json } from "@reprise/util/json";

const TOOLS_MAX = 6;
const RESULTS_A_TOOL_MAX = 3;
const TYPE_CHARS_MAX = 700;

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
  const shapes = [...latest.keys()]
    .flatMap((id) => undeclared.find((tool) => tool.id === id) ?? [])
    .slice(0, TOOLS_MAX)
    .map((tool) => {
      const shape = (latest.get(tool.id) ?? []).reduce(addResult, {});
      return { tool: tool.id, type: observedType(observedSchema(shape, tool), TYPE_CHARS_MAX) };
    });
  return shapes.length > 0 ? shapes : undefined;
}
