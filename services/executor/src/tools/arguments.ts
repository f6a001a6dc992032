import type { JsonObject } from "@reprise/contracts";
import { inputType } from "@reprise/signatures";
import { checkSchema } from "@reprise/upstream";

/** Just enough of a type for a model to mend its call. `discover` gives the whole signature. */
const EXPECTED_CHARS_MAX = 1000;

/** A call is checked when it is made and again when it is sent, and a check under a watchdog is not cheap. */
const fitting = new WeakMap<JsonObject, JsonObject>();

export function checkArguments(
  tool: { readonly id: string; readonly inputSchema: JsonObject },
  args: JsonObject,
): string | undefined {
  if (fitting.get(args) === tool.inputSchema) return undefined;
  const problem = checkSchema(tool.inputSchema, args, "input");
  if (problem === undefined) return void fitting.set(args, tool.inputSchema);
  return `Wrong arguments for ${tool.id}: ${problem}. Expected ${inputType(tool.inputSchema, EXPECTED_CHARS_MAX)}`;
}
