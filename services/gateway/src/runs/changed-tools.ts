import { callablesOf, type Decision } from "@reprise/contracts";
import type { Catalogue } from "@reprise/control";

/** Warns an approver that a tool is no longer what it was when the program called it. */
export function flagChangedTools(decision: Decision, catalogue: Catalogue): Decision {
  const digests = new Map(catalogue.flatMap(callablesOf).map(({ id, digest }) => [id, digest]));
  const warnings = (decision.calls ?? []).flatMap(({ tool, toolDigest }) => {
    const digest = digests.get(tool);
    if (toolDigest === undefined || digest === toolDigest) return [];
    return `${tool} has ${digest === undefined ? "been removed" : "changed"} since the program called it.`;
  });
  if (warnings.length === 0) return decision;
  return { ...decision, reason: [decision.reason ?? [], ...new Set(warnings)].flat().join(" ") };
}
