import { setTimeout as sleep } from "node:timers/promises";
import type { CallOutcome, Effect } from "@reprise/contracts";
import type { Toolbox, ToolRequest, ToolResult } from "../tools/toolbox.ts";

const BACK_OFF_MS = [100, 400, 1600];

/** Thrown by `beforeSend` when the run no longer wants a call that it has already cleared to leave. */
export class Abandoned extends Error {}

/** Tries again where that can do no harm: a read or an idempotent call, or any call that certainly did not leave. */
export async function callWithRetries(
  toolbox: Toolbox,
  request: ToolRequest,
  effect: Effect,
): Promise<ToolResult> {
  let isAbandoned = false;
  const tryOnce = (): Promise<ToolResult> =>
    toolbox.call(request).catch((error: unknown) => {
      if (!(error instanceof Abandoned)) throw error;
      isAbandoned = true;
      return { kind: "unsent", reason: error.message };
    });

  let result = await tryOnce();
  for (const delayMs of BACK_OFF_MS) {
    const mayRetry = result.kind === "unsent" || (result.kind === "unknown" && effect !== "write");
    if (!mayRetry || isAbandoned || request.signal.aborted) break;
    await sleep(delayMs);
    const next = await tryOnce();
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
