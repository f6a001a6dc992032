// An edit of a policy is kept as the choices that were made, so that it can be laid over another admin's change.
import type { ApprovalMode, ServerPolicy, ToolPolicy } from "@reprise/contracts";

export const MODES: Readonly<Record<ApprovalMode, string>> = {
  auto: "Never ask",
  writes: "Ask for writes",
  hil: "Always ask",
  deny: "Deny",
};
export const NO_RULE = "As the server";

/** A tool with no mode follows its server. */
export type ToolEdit = Pick<ToolPolicy, "approvalMode" | "rules">;

export interface Edits {
  readonly approvalMode?: ApprovalMode;
  readonly tools?: ReadonlyMap<string, ToolEdit>;
}

export function withEdits(policy: ServerPolicy, edits: Edits): ServerPolicy {
  const rules = [...(edits.tools ?? [])].map(([name, edit]) => [name, { ...policy.tools[name], ...edit }]);
  return {
    approvalMode: edits.approvalMode ?? policy.approvalMode,
    tools: { ...policy.tools, ...Object.fromEntries(rules) },
  };
}

function describePolicy({ approvalMode, rules = [], ...rest }: ToolPolicy = {}): string {
  const others = Object.entries(rest).map(([key, value]) => `${key}: ${String(value)}`);
  const conditions = rules.map((rule) => `${MODES[rule.approvalMode]} when ${rule.when}`);
  return [approvalMode ? MODES[approvalMode] : NO_RULE, ...conditions, ...others].join(", ");
}

/** A sentence for each rule that differs. */
export function differences(before: ServerPolicy, after: ServerPolicy): string[] {
  const names = new Set([...Object.keys(before.tools), ...Object.keys(after.tools)]);
  const rules = [
    ["The server", MODES[before.approvalMode], MODES[after.approvalMode]],
    ...names
      .values()
      .map((name) => [name, describePolicy(before.tools[name]), describePolicy(after.tools[name])]),
  ];
  return rules
    .filter(([, was, is]) => was !== is)
    .map(([name, was, is]) => `${name} was “${was}” and is now “${is}”.`);
}
