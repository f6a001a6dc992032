// From the operator's permissions, a server's hints and what approvers have had remembered, to a tool's treatment.
import type { Amendment, ApprovalMode, Effect, ServerPolicy, ToolPolicy, Verdict } from "@reprise/contracts";
import { lookUp } from "@reprise/util/tool-names";

export interface EffectivePolicy extends Omit<ToolPolicy, "approvalMode" | "rules"> {
  readonly effect: Effect;
  readonly verdict: Verdict;
}

export interface PolicyFacts {
  /** Absent for a server with no entry under `permissions`. */
  readonly serverMode: ApprovalMode | undefined;
  readonly rule: ToolPolicy | undefined;
  readonly hint: Effect;
  readonly declaresWrite?: boolean | undefined;
  readonly amendment: Amendment | undefined;
}

export function effectivePolicyOf({
  serverMode,
  rule,
  hint,
  declaresWrite,
  amendment,
}: PolicyFacts): EffectivePolicy {
  const { approvalMode, effect: declared, rules: _rules, ...reuse } = rule ?? {};
  const isRead =
    (serverMode !== undefined && hint === "read") || (amendment === "read_only" && !declaresWrite);
  // Only a rule makes a tool idempotent. A server's hint holds only if nobody else has written in between.
  const effect = declared ?? (isRead ? "read" : "write");
  // With no entry no tool is a read until an approver says so, which makes this "always ask" until then.
  const mode = approvalMode ?? serverMode ?? "writes";
  const isAllowed =
    mode === "auto" || (mode === "writes" && effect === "read") || amendment === "always_allow";
  const unlessDenied = isAllowed ? "allow" : "ask";
  return {
    effect,
    verdict: mode === "deny" ? "deny" : unlessDenied,
    // Only a read's result may stand in for another call.
    ...(effect === "read" && reuse),
  };
}

const EFFECTS: readonly Effect[] = ["read", "idempotent", "write"];
const VERDICTS: readonly Verdict[] = ["allow", "ask", "deny"];

function later<Item>(order: readonly Item[], a: Item, b: Item): Item {
  return order.indexOf(a) > order.indexOf(b) ? a : b;
}

/** The ruling under the configuration file and a tenant's own policy, which can tighten the file's but never loosen it. */
export function stricterPolicyOf(file: PolicyFacts, own: PolicyFacts): EffectivePolicy {
  const filed = effectivePolicyOf(file).effect;
  const effect = later(EFFECTS, filed, own.rule?.effect ?? filed);
  const first = effectivePolicyOf({ ...file, rule: { ...file.rule, effect } });
  const second = effectivePolicyOf({ ...own, rule: { ...own.rule, effect } });
  return { ...second, ...first, verdict: later(VERDICTS, first.verdict, second.verdict) };
}

interface MatchedRules {
  /** By the tool's real name. */
  readonly rules: ReadonlyMap<string, ToolPolicy>;
  /** Keys under `tools` that reach no single tool, each with the reason. */
  readonly unmatched: readonly string[];
}

const MODES: readonly (ApprovalMode | undefined)[] = [undefined, "auto", "writes", "hil", "deny"];

/** The part of a rule that holds a tool back, if there is one. */
function restrictionOf(
  { approvalMode, effect, rules = [] }: ToolPolicy,
  serverMode: ApprovalMode,
): ToolPolicy | undefined {
  const restricts = approvalMode !== undefined && approvalMode !== "auto";
  const isWrite = effect !== undefined && effect !== "read";
  const restricting = rules.filter((rule) => rule.approvalMode !== "auto");
  if (!restricts && !isWrite && restricting.length === 0) return undefined;
  return {
    ...(restricts && { approvalMode: later(MODES, approvalMode, serverMode) }),
    ...(isWrite && { effect: "write" }),
    ...(restricting.length > 0 && { rules: restricting }),
  };
}

function withBoth(a: ToolPolicy | undefined, b: ToolPolicy): ToolPolicy {
  const approvalMode = later(MODES, a?.approvalMode, b.approvalMode);
  const rules = [...(a?.rules ?? []), ...(b.rules ?? [])];
  return { ...a, ...b, ...(approvalMode && { approvalMode }), ...(rules.length > 0 && { rules }) };
}

/** A rule may spell its tool as a program does (`moveFile` for `move_file`). An exact name wins. */
export function matchRules(
  policy: ServerPolicy | undefined,
  tools: readonly { readonly name: string }[],
): MatchedRules {
  const rules = new Map<string, ToolPolicy>();
  const guards = new Map<string, ToolPolicy>();
  const unmatched: string[] = [];
  for (const [key, rule] of Object.entries(policy?.tools ?? {})) {
    const tool = lookUp(tools, key, "tool");
    const guard = restrictionOf(rule, policy?.approvalMode ?? "hil");
    if (tool.kind === "found") {
      if (tool.found.name === key || !rules.has(tool.found.name)) rules.set(tool.found.name, rule);
    } else if (tool.kind === "ambiguous" && guard) {
      // A server that adds a second spelling of a tool must not thereby lift the rule on the first.
      const meant = tools.filter((one) => lookUp([one], key, "tool").kind === "found");
      for (const { name } of meant) guards.set(name, withBoth(guards.get(name), guard));
      unmatched.push(`A rule under permissions holds back several tools. ${tool.message}`);
    } else {
      unmatched.push(`A rule under permissions has no effect. ${tool.message}`);
    }
  }
  return { rules: new Map([...guards, ...rules]), unmatched };
}
