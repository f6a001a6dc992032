// Which of a tool's permissions apply to it as it is defined now, and which wait for a person.
import { createHash } from "node:crypto";
import type { CatalogueTool, Permission, SeenTool } from "@reprise/contracts";
import { claimOf, approvalCovers, type ToolHints, type RememberedApproval } from "@reprise/control";
import type { EffectivePolicy, effectivePolicyOf } from "@reprise/upstream";
import { canonicalJson, sameJson } from "@reprise/util/json";

export type ToolFacts = Omit<Parameters<typeof effectivePolicyOf>[0], "serverMode" | "rule">;

/** `rule` applies the configured policy. A changed tool is listed for review only if accepting the change would loosen it. */
export function ruleOnTool(
  tool: ToolHints & Pick<CatalogueTool, "digest">,
  seen: SeenTool | undefined,
  remembered: RememberedApproval | undefined,
  rule: (facts: ToolFacts) => EffectivePolicy,
): { ruling: EffectivePolicy; facts: ToolFacts; awaitingReview: Permission[] } {
  const { hint = "write", declaresWrite } = tool;
  const facts: ToolFacts = {
    hint: hint === "read" && !seen?.isRead ? "write" : hint,
    declaresWrite,
    amendment: remembered && approvalCovers(remembered, tool, seen) ? remembered.amendment : undefined,
  };
  const ruling = rule(facts);
  const matters = (accepted: Partial<ToolFacts>): boolean =>
    !sameJson(rule({ ...facts, ...accepted }), ruling);
  const lapsed = facts.amendment ? undefined : remembered?.amendment;
  const awaitingReview: Permission[] = [];
  if (facts.hint !== hint && matters({ hint })) awaitingReview.push("read_hint");
  if (lapsed && matters({ amendment: lapsed })) awaitingReview.push(lapsed);
  const hasLapsedRule = remembered?.rules?.some(
    (saved) => (saved.expiresAt ?? Infinity) > Date.now() && !approvalCovers(saved, tool, seen),
  );
  if (hasLapsedRule && ruling.verdict === "ask") awaitingReview.push("saved_rules");
  return { ruling, facts, awaitingReview };
}

export function reviewVersionOf(tools: readonly CatalogueTool[]): string | undefined {
  const shown = tools
    .filter(({ awaitingReview }) => awaitingReview)
    .map((tool) => [tool.name, tool.digest, claimOf(tool), tool.awaitingReview]);
  if (shown.length === 0) return undefined;
  return createHash("sha256").update(canonicalJson(shown)).digest("hex").slice(0, 32);
}
