// A tool's rules on arguments: how they are gathered, and what they say about one call.
import { type CatalogueTool, DEFAULT_TENANT } from "@reprise/contracts";
import { MainThreadBudget } from "@reprise/platform/main-thread-budget";
import { Evaluation, judge, type Judgement, type PolicyLevel, type ToolRules } from "@reprise/rules";
import { type EffectivePolicy, effectivePolicyOf, type PolicyFacts } from "@reprise/upstream";
import type { JsonObject } from "@reprise/util/json";
import type { ResolvedTool } from "./toolbox.ts";

/** Each call's rules are bounded, but a run can make thousands of calls. */
const budget = new MainThreadBudget(2);
const BUDGET_EXHAUSTED = { holds: () => ({ error: "This tenant's rules have lately been too slow" }) };

export function levelOf(
  source: PolicyLevel["source"],
  facts: PolicyFacts,
  { effect }: EffectivePolicy,
): PolicyLevel {
  const otherwise = effectivePolicyOf({ ...facts, rule: { ...facts.rule, effect } }).verdict;
  return { source, rules: facts.rule?.rules ?? [], otherwise };
}

/** Any rule may err, and so ask. A tool that has some is therefore previewed as one that may ask. */
export function underRules(
  { effect, verdict }: EffectivePolicy,
  levels: readonly PolicyLevel[],
  remembered: ToolRules["remembered"],
): (Pick<CatalogueTool, "verdict" | "conditional"> & { rules: ToolRules }) | undefined {
  const matter = levels.some(({ rules }) => rules.length > 0) || (verdict === "ask" && remembered.length > 0);
  if (verdict === "deny" || !matter) return undefined;
  return { verdict: "ask", conditional: true, rules: { effect, levels, remembered } };
}

/** A call is judged when it is made, and again on its way out. */
const judged = new WeakMap<JsonObject, { readonly rules: ToolRules; readonly judgement: Judgement }>();

export function judgeCall(
  tool: Pick<ResolvedTool, "tenant" | "verdict" | "rules">,
  args: JsonObject,
): Judgement {
  const { tenant = DEFAULT_TENANT, verdict, rules } = tool;
  if (!rules) return { verdict };
  const now = Date.now();
  const known = judged.get(args);
  if (known?.rules === rules && now < (known.judgement.expiresAt ?? Infinity)) return known.judgement;
  if (budget.isExhausted(tenant, performance.now())) return judge(rules, BUDGET_EXHAUSTED, now);
  const judgement = budget.spend(tenant, () => judge(rules, new Evaluation(args), now));
  judged.set(args, { rules, judgement });
  return judgement;
}

/** Whether policy now holds the call back more than it did when the call was cleared. */
export function isStricter(now: ResolvedTool, before: ResolvedTool, args: JsonObject): boolean {
  const { verdict } = judgeCall(now, args);
  return verdict !== "allow" && verdict !== judgeCall(before, args).verdict;
}
