// From a tool's rules and a call's arguments to a verdict.
import type { ArgumentRule, DecidingRule, Effect, Verdict } from "@reprise/contracts";
import type { Evaluation } from "./condition.ts";

/** The configuration file's say over a tool, or the tenant's. */
export interface PolicyLevel {
  readonly source: "file" | "tenant";
  readonly rules: readonly ArgumentRule[];
  /** What its mode says, for a call that no rule holds for. Never `deny`, which no rule overrides. */
  readonly otherwise: Verdict;
}

export interface ToolRules {
  readonly effect: Effect;
  readonly levels: readonly PolicyLevel[];
  /** From approvers. They lift only the asking that a mode calls for, never a rule's. */
  readonly remembered: readonly { readonly when: string; readonly expiresAt?: number | undefined }[];
}

export interface Judgement {
  readonly verdict: Verdict;
  /** Absent if a mode decided. */
  readonly rule?: DecidingRule | undefined;
  /** When the remembered rule that decided ends. */
  readonly expiresAt?: number | undefined;
}

type Conditions = Pick<Evaluation, "holds">;

function judgeLevel({ source, rules, otherwise }: PolicyLevel, effect: Effect, call: Conditions): Judgement {
  const verdicts = {
    auto: "allow",
    writes: effect === "read" ? "allow" : "ask",
    hil: "ask",
    deny: "deny",
  } as const;
  for (const [index, { when, approvalMode }] of rules.entries()) {
    const holds = call.holds(when);
    if (holds === false) continue;
    const rule = { source, number: index + 1, when };
    return holds === true
      ? { verdict: verdicts[approvalMode], rule }
      : { verdict: "ask", rule: { ...rule, ...holds } };
  }
  return { verdict: otherwise };
}

/** At each level the first rule that holds decides, and of the levels the stricter. */
export function judge({ effect, levels, remembered }: ToolRules, call: Conditions, now: number): Judgement {
  const judgements = levels.map((level) => judgeLevel(level, effect, call));
  const byRule = (wanted: Verdict): Judgement | undefined =>
    judgements.find(({ verdict, rule }) => verdict === wanted && rule);
  const heldBack = judgements.find(({ verdict }) => verdict === "deny") ?? byRule("ask");
  if (heldBack) return heldBack;
  if (judgements.every(({ verdict }) => verdict === "allow")) return byRule("allow") ?? { verdict: "allow" };
  const covering = remembered.find(
    ({ when, expiresAt = Infinity }) => now < expiresAt && call.holds(when) === true,
  );
  if (!covering) return { verdict: "ask" };
  return {
    verdict: "allow",
    rule: { source: "approver", when: covering.when },
    expiresAt: covering.expiresAt,
  };
}

const SOURCES = { file: "the configuration file", tenant: "the tenant's policy" };

/** Such as: rule 2 in the configuration file (`args.n > 5`). */
export function describeRule({ source, number, when }: DecidingRule): string {
  const name = source === "approver" ? "an approver's rule" : `rule ${number} in ${SOURCES[source]}`;
  return `${name} (\`${when}\`)`;
}
