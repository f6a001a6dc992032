// Whether a run may make a call: the tenant's policy, narrowed by what the run itself asked to be held to.
import type { CallOutcome, DecidingRule, PermissionSet, Verdict } from "@reprise/contracts";
import { describeRule } from "@reprise/rules";
import type { CallState, RunState } from "@reprise/run";
import type { JsonObject } from "@reprise/util/json";
import { judgeCall } from "../tools/argument-rules.ts";
import type { ResolvedTool } from "../tools/toolbox.ts";
import { STAND_IN_DIGEST } from "./stand-in.ts";

export type PolicyCheck = { readonly rule?: DecidingRule | undefined } & (
  { readonly verdict: Exclude<Verdict, "deny"> } | { readonly verdict: "deny"; readonly reason: string }
);

/** `*` stands for any text, and a bare server name for all of its tools. */
export function matchesPattern(pattern: string, id: string): boolean {
  const isServerName = !pattern.includes(":") && !pattern.includes("*");
  const [first = "", ...rest] = (isServerName ? `${pattern}:*` : pattern).split("*");
  const last = rest.pop();
  if (last === undefined) return id === first;
  if (!id.startsWith(first)) return false;
  let from = first.length;
  for (const part of rest) {
    const found = id.indexOf(part, from);
    if (found < 0) return false;
    from = found + part.length;
  }
  return id.length - last.length >= from && id.endsWith(last);
}

/** Without `args`, a tool that has rules on them counts as one that asks. */
export function checkPolicy(
  state: RunState,
  tool: ResolvedTool,
  args: JsonObject | undefined,
  stepSet?: PermissionSet,
): PolicyCheck {
  const deny = (reason: string): PolicyCheck => ({
    verdict: "deny",
    reason: `${tool.id} is not allowed: ${reason}.`,
  });
  const { options, source } = state.submission;
  // Nobody chose the capability that an intent alone is matched to, so it may only read.
  const sets = [options.permissionSet, stepSet, source.kind === "intent" ? "readonly" : undefined];
  if (sets.includes("minimal")) return deny(`the permission set "minimal" has no tools`);
  if (sets.includes("readonly") && tool.effect !== "read" && tool.digest !== STAND_IN_DIGEST)
    return deny(`the permission set "readonly" has only reads`);
  if (state.scope && !state.scope.some((pattern) => matchesPattern(pattern, tool.id))) {
    return deny(`it is outside this run's tools (${state.scope.join(", ") || "none"})`);
  }
  const { verdict, rule } = args ? judgeCall(tool, args) : { verdict: tool.verdict };
  if (verdict !== "deny") return { verdict, ...(rule && { rule }) };
  return rule ? { ...deny(`${describeRule(rule)} denies this call`), rule } : deny("the policy denies it");
}

/** Says what has changed since the call was judged, if that voids its verdict or its approval. */
export function changeSince(call: CallState, tool: ResolvedTool, check: PolicyCheck): string | undefined {
  if (call.toolDigest === STAND_IN_DIGEST) return `${tool.id} was not known until the sign-in.`;
  if (call.effect === "read" && tool.effect !== "read") return `${tool.id} no longer counts as a read.`;
  // It matters only to a call that would be sent again. A first sending keeps its approval.
  if (call.phase === "sent" && call.effect === "idempotent" && tool.effect === "write")
    return `${tool.id} no longer counts as idempotent.`;
  const wasUnasked = call.verdict === "allow" || (call.granted && check.rule);
  if (wasUnasked && check.verdict === "ask") return `${tool.id} now needs approval.`;
  const hasChanged = call.verdict === "ask" && call.toolDigest !== tool.digest;
  return hasChanged ? `The definition of ${tool.id} has changed since this call was first shown.` : undefined;
}

export type Failure = Extract<CallOutcome, { kind: "error" }>;

export function failure(name: "ToolError" | "PermissionError", message: string): Failure {
  return { kind: "error", error: { name, message } };
}
