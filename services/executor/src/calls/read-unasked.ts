import type { JsonObject, RunRef } from "@reprise/contracts";
import type { ResolvedTool, Toolbox, ToolResult } from "../tools/toolbox.ts";
import { callWithRetries } from "./retry.ts";

/** Makes a read that no program has asked for yet. It gives nothing if the server asks a question. */
export async function readUnasked(
  toolbox: Toolbox,
  request: RunRef & { tool: ResolvedTool; args: JsonObject; signal: AbortSignal },
): Promise<ToolResult | undefined> {
  let wasAsked = false;
  const ask = async (): Promise<undefined> => {
    wasAsked = true;
  };
  const beforeSend = async (): Promise<void> => {};
  const whole = { ...request, tool: request.tool.id, continuesSession: false, beforeSend, ask };
  const result = await callWithRetries(toolbox, whole, "read");
  return wasAsked ? undefined : result;
}
