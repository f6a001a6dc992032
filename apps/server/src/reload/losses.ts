// What a person stands to lose if a configuration file was read before all of it had been written.
import { isDeepStrictEqual } from "node:util";
import { type ApprovalMode, approvalMode, type ServerPolicy } from "@reprise/contracts";
import type { LiveSections } from "@reprise/platform/context";

const NO_POLICY: ServerPolicy = { approvalMode: "hil", tools: {} };

const strictnessOf = (mode: ApprovalMode): number => approvalMode.options.indexOf(mode);

function mayLoosen(before: ServerPolicy, after: ServerPolicy): boolean {
  if (strictnessOf(after.approvalMode) < strictnessOf(before.approvalMode)) return true;
  return Object.keys({ ...before.tools, ...after.tools }).some((tool) => {
    const { approvalMode: wasMode = before.approvalMode, ...was } = before.tools[tool] ?? {};
    const { approvalMode: mode = after.approvalMode, ...now } = after.tools[tool] ?? {};
    if (strictnessOf(mode) < strictnessOf(wasMode)) return true;
    const hasLostRules = was.rules !== undefined && !isDeepStrictEqual(was.rules, now.rules);
    return hasLostRules || (was.effect === "write" && now.effect !== "write");
  });
}

/** Names the first loss, if there is one. An entry's last lines may be what confines its server, so any change counts. */
export function lossBetween(before: LiveSections, after: LiveSections): string | undefined {
  const policyOf = ({ permissions }: LiveSections, name: string): ServerPolicy =>
    new Map(Object.entries(permissions)).get(name) ?? NO_POLICY;
  for (const [name, entry] of Object.entries(before.mcpServers)) {
    if (!Object.hasOwn(after.mcpServers, name)) return `remove the server "${name}"`;
    if (!isDeepStrictEqual(after.mcpServers[name], entry)) return `change the server "${name}"`;
  }
  const loosened = Object.keys({ ...before.permissions, ...after.permissions }).find((name) =>
    mayLoosen(policyOf(before, name), policyOf(after, name)),
  );
  return loosened && `loosen the policy of "${loosened}"`;
}

/** Whether a text ends as an interrupted save of `before`, or of an edit of it, would. JSON that is cut does not parse. */
export function looksCutOff(before: string, after: string): boolean {
  if (before.startsWith(after)) return before.trimEnd() !== after.trimEnd();
  const lastLines = after.trimEnd().split("\n").slice(-2).join("\n");
  return before.includes(lastLines) && !before.trimEnd().endsWith(lastLines);
}
