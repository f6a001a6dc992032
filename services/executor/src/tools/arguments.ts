import { DEFAULT_TENANT } from "@reprise/contracts";
import { inputType } from "@reprise/language/signatures";
import { MainThreadBudget } from "@reprise/platform/main-thread-budget";
import { SchemaChecker, type SchemaVerdict } from "@reprise/schema";
import type { JsonObject } from "@reprise/util/json";
import type { ResolvedTool } from "./toolbox.ts";

/** Just enough of a type for a model to mend its call. `discover` gives the whole signature. */
const EXPECTED_CHARS_MAX = 1000;
const REASON_CHARS_MAX = 300;

/** How the refusal of arguments that do not fit a schema begins. */
export const WRONG_ARGUMENTS = "Wrong arguments for";

const inputs = new SchemaChecker({ subject: "input", checksFormats: false });
/** Each check has a time-out, but a run can ask for thousands. */
const budget = new MainThreadBudget();

const BUDGET_EXHAUSTED: SchemaVerdict = {
  kind: "unchecked",
  reason: "This tenant's schemas have lately been too slow to check. Try again in a minute.",
};

type Checked = Pick<ResolvedTool, "id" | "tenant" | "inputSchema">;

/** A call is checked when it is made and again when it is sent, and a check under a watchdog is not cheap. */
const checked = new WeakMap<JsonObject, { readonly schema: JsonObject; readonly fit: SchemaVerdict }>();

function fitOf({ tenant = DEFAULT_TENANT, inputSchema: schema }: Checked, args: JsonObject): SchemaVerdict {
  const known = checked.get(args);
  if (known?.schema === schema) return known.fit;
  if (budget.isExhausted(tenant, performance.now()) && !inputs.isQuick(schema)) return BUDGET_EXHAUSTED;
  const fit = budget.spend(tenant, () => inputs.check(schema, args));
  checked.set(args, { schema, fit });
  return fit;
}

/** Says why the arguments may not be sent, or nothing if they may. */
export function checkArguments(tool: Checked, args: JsonObject): string | undefined {
  const fit = fitOf(tool, args);
  if (fit.kind === "unchecked") {
    return `The arguments for ${tool.id} could not be checked against its schema, so it was not called. ${fit.reason}`;
  }
  if (fit.kind !== "invalid") return undefined;
  return `${WRONG_ARGUMENTS} ${tool.id}: ${fit.problems}. Expected ${inputType(tool.inputSchema, EXPECTED_CHARS_MAX)}`;
}

/** For arguments that have passed `checkArguments`: says so if a fault in the schema kept a part of it from them. */
export function partlyChecked(tool: Checked, args: JsonObject): string | undefined {
  const fit = checked.get(args)?.fit;
  if (fit?.kind !== "partly_valid") return undefined;
  return `The input schema of ${tool.id} is faulty, so only names, types and choices were checked: ${fit.reason.slice(0, REASON_CHARS_MAX)}`;
}
