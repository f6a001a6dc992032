// What approvers have had remembered, each for the definition that they saw.
import type { Amendment, Claim, PolicyEvent, SeenTool } from "@reprise/contracts";
import { claimOf, type ToolHints, isRiskier } from "./seen-tools.ts";

export interface RememberedApproval {
  readonly amendment: Amendment;
  readonly digest?: string | undefined;
  readonly claim?: Claim | undefined;
}

/** By the tool's id. */
export type RememberedApprovals = ReadonlyMap<string, RememberedApproval>;

const DECLARED_WRITES: readonly (Claim | undefined)[] = ["adds", "writes", "destroys"];

export function evolveAmendments(amendments: RememberedApprovals, event: PolicyEvent): RememberedApprovals {
  const next = new Map(amendments);
  if (event.type === "policy.restored") next.delete(event.tool);
  else next.set(event.tool, { amendment: event.amendment, digest: event.digest, claim: event.claim });
  return next;
}

/** Whether it applies to the tool as that is now. Hints that have only become milder do not end it. */
export function approvalCovers(
  remembered: RememberedApproval,
  tool: ToolHints & { readonly digest: string },
  seen: SeenTool | undefined,
): boolean {
  const { amendment, digest = seen?.firstDigest, claim = seen?.firstClaim } = remembered;
  // A write must not become a read by dropping the hint that made this void.
  if (amendment === "read_only" && (tool.declaresWrite || DECLARED_WRITES.includes(claim))) return false;
  return digest === tool.digest && !(claim && isRiskier(claimOf(tool), claim));
}

/** A decision holds no hints. If they have become more dangerous since it opened, the mildest stand for those shown. */
export function claimShownAt(at: number, seen: SeenTool | undefined): Claim | undefined {
  return !seen || (seen.riskierAt ?? 0) > at ? "reads" : seen.claim;
}
