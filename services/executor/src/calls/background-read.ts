import type { CallOutcome } from "@reprise/contracts";
import type { CallState, RunState } from "@reprise/run";
import { pathOfTool } from "@reprise/util/tool-names";
import type { ResolvedTool, Toolbox, ToolRequest, ToolResult } from "../tools/toolbox.ts";
import { actingPerson } from "./acting-person.ts";
import { checkPolicy } from "./policy-check.ts";
import { callWithRetries, outcomeOf } from "./retry.ts";

/** Makes a read that the program has not asked for. It gives nothing if it would need a person. */
export async function readInBackground(
  toolbox: Toolbox,
  request: Omit<ToolRequest, "tool" | "continuesSession" | "beforeSend" | "ask"> & { tool: ResolvedTool },
): Promise<ToolResult | undefined> {
  let wasAsked = false;
  const ask = async (): Promise<undefined> => {
    wasAsked = true;
  };
  const beforeSend = async (): Promise<void> => {};
  const whole = {
    ...request,
    tool: request.tool.id,
    verdict: "allow" as const,
    continuesSession: request.tool.stateful,
    beforeSend,
    ask,
  };
  const result = await callWithRetries(toolbox, whole, "read");
  return wasAsked || (result.kind === "error" && result.needsSignIn) ? undefined : result;
}

/** Makes one of a run's reads on the side. Nothing for one that would need a person: an approval works once. */
export async function readIfAllowed(
  toolbox: Toolbox,
  state: RunState,
  read: CallState,
  signal: AbortSignal,
): Promise<CallOutcome | undefined> {
  const { tenant, run } = state.submission;
  const lookup = await toolbox.resolve(tenant, pathOfTool(read.tool));
  if (lookup.kind !== "found") return undefined;
  const tool = lookup.found;
  if (tool.effect !== "read" || (tool.stateful && !read.stateful)) return undefined;
  if (checkPolicy(state, tool, read.args, read.permissionSet).verdict !== "allow") return undefined;
  const request = { tenant, run, tool, args: read.args, raw: read.raw, runtime: state.runtime, signal };
  const result = await readInBackground(toolbox, { ...request, person: actingPerson(state, tool, read.id) });
  return result && outcomeOf(tool.id, result);
}
