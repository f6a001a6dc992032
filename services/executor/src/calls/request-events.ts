import type { PermissionSet } from "@reprise/contracts";
import { type CallState, covers, findExpected, grantKey, type RunState } from "@reprise/run";
import type { JsonObject } from "@reprise/util/json";
import type { Lookup } from "@reprise/util/tool-names";
import type { NewEvent } from "../journal/journal-writer.ts";
import { partlyChecked } from "../tools/arguments.ts";
import type { ResolvedTool, Toolbox } from "../tools/toolbox.ts";
import { failure, checkPolicy } from "./policy-check.ts";
import { findRoundedId } from "./rounded-ids.ts";

export interface WantedCall extends Pick<CallState, "origin" | "raw" | "node" | "line" | "step" | "within"> {
  readonly call: string;
  readonly signature: string;
  readonly path: readonly string[];
  readonly args: JsonObject;
}

/** Journals a call with the verdict on it. A call that can never be sent is settled in the same breath. */
export function requestEvents(
  state: RunState,
  { path, ...wanted }: WantedCall,
  lookup: Lookup<ResolvedTool>,
  { toolbox, stepSet }: { toolbox: Pick<Toolbox, "checkArguments">; stepSet?: PermissionSet | undefined },
): NewEvent[] {
  const { call, args, origin } = wanted;
  if (lookup.kind !== "found") {
    const tool = `${path[0] ?? ""}:${path.slice(1).join(".")}`;
    return [
      { type: "call.requested", ...wanted, tool, effect: "read", verdict: "deny" },
      { type: "call.settled", call, outcome: failure("ToolError", lookup.message), from: "unsent" },
    ];
  }

  const tool = lookup.found;
  const check = checkPolicy(state, tool, args, stepSet);
  const { verdict, rule } = check;
  const requested = {
    type: "call.requested",
    ...wanted,
    tool: tool.id,
    effect: tool.effect,
    permissionSet: stepSet,
    stateful: tool.stateful || undefined,
    verdict,
    rule,
  } as const;
  if (check.verdict === "deny") {
    const outcome = failure("PermissionError", check.reason);
    return [requested, { type: "call.settled", call, outcome, from: "policy" }];
  }
  const problem = toolbox.checkArguments(tool, args) ?? findRoundedId(state, args);
  if (problem)
    return [
      requested,
      { type: "call.settled", call, outcome: failure("ToolError", problem), from: "unsent" },
    ];
  const checked = { ...requested, toolDigest: tool.digest, partlyChecked: partlyChecked(tool, args) };
  const expected = findExpected(state, checked);
  // A rule asks about values, and a preview did not show those that come from an earlier write.
  const isUnseen = rule !== undefined && Boolean(expected?.references?.length);
  const covered = verdict === "ask" && expected !== undefined && !isUnseen && covers(expected, checked);
  const { decision = "" } = state.approvedPreview ?? {};
  const matched = expected
    ? [{ type: "call.matched", call, decision, expected: expected.id, covered } as const]
    : [];
  if (verdict === "allow") return [checked, ...matched];

  const mayUseGrant = origin === "program" && !rule && !covered && expected?.status !== "left_out";
  const isGranted = mayUseGrant && state.grants.get(grantKey(checked), 0) > 0;
  return [{ ...checked, declaresWrite: tool.declaresWrite, granted: isGranted || undefined }, ...matched];
}
