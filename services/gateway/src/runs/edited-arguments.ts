import { callablesOf, RefusedError, type ShownCall } from "@reprise/contracts";
import type { Catalogue } from "@reprise/control";
import { SchemaChecker } from "@reprise/schema";
import { type JsonObject, sameJson } from "@reprise/util/json";

const inputs = new SchemaChecker({ subject: "input", checksFormats: false });

/** Refuses an edit that could not be sent, while the decision is still open and has its own arguments. */
export function checkEditedArguments(
  { tool, args }: ShownCall,
  edited: JsonObject | undefined,
  catalogue: Catalogue,
): void {
  if (!edited || sameJson(edited, args)) return;
  const schema = catalogue.flatMap(callablesOf).find(({ id }) => id === tool)?.inputSchema;
  const fit = schema && inputs.check(schema, edited);
  if (fit?.kind === "invalid")
    throw new RefusedError("invalid_answer", `The edited arguments do not fit ${tool}: ${fit.problems}.`);
  if (fit?.kind === "unchecked")
    throw new RefusedError(
      "invalid_answer",
      `The edited arguments cannot be checked against the schema of ${tool}: ${fit.reason}`,
    );
}
