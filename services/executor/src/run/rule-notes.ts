// What an approval says about rules on arguments: which one asks, and which one could be saved.
import type { Decision, DrawnRule } from "@reprise/contracts";
import { describeRule, drawCondition } from "@reprise/rules";
import type { CallState } from "@reprise/run";

/** More than a person will read before saying yes. */
const DRAWN_RULES_MAX = 10;
const DRAWN_CALLS_MAX = 100;

export function ruleNote({ tool, rule }: CallState): string[] {
  if (!rule) return [];
  const why = rule.error ? `could not be judged: ${rule.error}` : "holds";
  return [`${tool} asks, whatever is granted or remembered, because ${describeRule(rule)} ${why}.`];
}

/** Nothing is drawn from a call that a rule asks about, since no saved rule would lift that. */
export function likeThis(calls: readonly CallState[]): Pick<Decision, "likeThis"> {
  const drawn = new Map<string, DrawnRule>();
  for (const { tool, args, rule } of calls.slice(0, DRAWN_CALLS_MAX)) {
    const when = rule ? undefined : drawCondition(args);
    if (when !== undefined) drawn.set(`${tool} ${when}`, { tool, when });
    if (drawn.size > DRAWN_RULES_MAX) return {};
  }
  return drawn.size > 0 ? { likeThis: [...drawn.values()] } : {};
}
