import { DEFAULT_TENANT, type JsonObject, SchemaChecker } from "@reprise/contracts";
import { ThreadDebts } from "@reprise/service";
import { inputType } from "@reprise/signatures";
import type { ResolvedTool } from "./toolbox.ts";

/** Just enough of a type for a model to mend its call. `discover` gives the whole signature. */
const EXPECTED_CHARS_MAX = 1000;

const inputs = new SchemaChecker({ subject: "input", checksFormats: false });
/** Each check has a time-out, but a run can ask for thousands. */
const debts = new ThreadDebts();

/** A call is checked when it is made and again when it is sent, and a check under a watchdog is not cheap. */
const fitting = new WeakMap<JsonObject, JsonObject>();

export function checkArguments(
  tool: Pick<ResolvedTool, "id" | "tenant" | "inputSchema">,
  args: JsonObject,
): string | undefined {
  const { tenant = DEFAULT_TENANT } = tool;
  if (fitting.get(args) === tool.inputSchema || debts.isOverdrawn(tenant, performance.now()))
    return undefined;
  const fit = debts.spend(tenant, () => inputs.check(tool.inputSchema, args));
  // Refusing what cannot be checked would make the tool unusable, and its server checks for itself.
  if (fit.kind !== "misfit") return void fitting.set(args, tool.inputSchema);
  return `Wrong arguments for ${tool.id}: ${fit.problems}. Expected ${inputType(tool.inputSchema, EXPECTED_CHARS_MAX)}`;
}
