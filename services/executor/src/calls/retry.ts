import { setTimeout as sleep } from "node:timers/promises";
import type { CallOutcome, Effect } from "@reprise/contracts";
import type { Toolbox, ToolRequest, ToolResult } from "../tools/toolbox.ts";

const BACK_OFF_MS = [100, 400, 1600];

/** Tries again where that can do no harm: a read or an idempotent call, or any call that certainly did not leave. */
export async function callWithRetries(
  toolbox: Toolbox,
  request: ToolRequest,
  effect: Effect,
): Promise<ToolResult> {
  let result = await toolbox.call(request);
  for (const delayMs of BACK_OFF_MS) {
    const mayRetry = result.kind === "unsent" || (result.kind === "unknown" && effect !== "write");
    if (!mayRetry || request.signal.aborted) break;
    await sleep(delayMs);
    const next = await toolbox.call(request);
    // A later try that did not leave says nothing about an earlier one that may have arrived.
    if (next.kind !== "unsent" || result.kind === "unsent") result = next;
  }
  return result;
}

export function outcomeOf(tool: string, result: ToolResult): CallOutcome {
  switch (result.kind) {
    case "value":
      return result;
    case "error":
      if (result.limit) return { kind: "error", error: { name: "LimitError", message: result.message } };
      return {
        kind: "error",
        error: { name: "ToolError", message: result.message, details: result.details },
      };
    case "unsent":
    case "unknown":
      return {
        kind: "error",
        error: { name: "ToolError", message: `${tool} could not be reached: ${result.reason}` },
      };
  }
}
