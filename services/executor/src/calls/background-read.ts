import type { ResolvedTool, Toolbox, ToolRequest, ToolResult } from "../tools/toolbox.ts";
import { callWithRetries } from "./retry.ts";

/** Makes a read that the program has not asked for. It gives nothing if the server asks a question. */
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
    continuesSession: request.tool.stateful,
    beforeSend,
    ask,
  };
  const result = await callWithRetries(toolbox, whole, "read");
  return wasAsked ? undefined : result;
}
