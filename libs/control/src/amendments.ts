// What approvers have had remembered, each for the definition that they saw.
import type { Amendment, Claim, PolicyEvent, RememberedRule, SeenTool } from "@reprise/contracts";
import { claimOf, type ToolHints, isRiskier } from "./seen-tools.ts";

/** For each tool. One more pushes out the oldest, whose calls then ask again. */
const RULES_MAX = 100;

interface ShownDefinition {
  readonly digest?: string | undefined;
  readonly claim?: Claim | undefined;
}

export interface RememberedApproval extends ShownDefinition {
  /** Absent if there are only rules. */
  readonly amendment?: Amendment | undefined;
  readonly rules?: readonly (RememberedRule & ShownDefinition)[] | undefined;
}

/** By the tool's id. */
export type RememberedApprovals = ReadonlyMap<string, RememberedApproval>;

const DECLARED_WRITES: readonly (Claim | undefined)[] = ["adds", "writes", "destroys"];

function evolveApproval(before: RememberedApproval, event: PolicyEvent): RememberedApproval {
  const { rules = [] } = before;
  switch (event.type) {
    case "policy.restored":
      return {};
    case "policy.amended":
      return { ...before, amendment: event.amendment, digest: event.digest, claim: event.claim };
    case "amendment.forgotten":
      return { rules };
    case "rules.accepted":
      return {
        ...before,
        rules: rules.map((rule) => ({ ...rule, digest: event.digest, claim: event.claim })),
      };
    case "rule.forgotten":
      return { ...before, rules: rules.filter(({ id }) => id !== event.id) };
    case "rule.remembered": {
      const { type: _type, by: _by, savedAt, ...rule } = event;
      const others = rules.filter(({ id, expiresAt = Infinity }) => id !== rule.id && expiresAt > savedAt);
      return { ...before, rules: [...others, rule].slice(-RULES_MAX) };
    }
  }
}

export function evolveAmendments(amendments: RememberedApprovals, event: PolicyEvent): RememberedApprovals {
  const next = new Map(amendments);
  const after = evolveApproval(amendments.get(event.tool) ?? {}, event);
  if (after.amendment || after.rules?.length) next.set(event.tool, after);
  else next.delete(event.tool);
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
