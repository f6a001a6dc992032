import type { CallOutcome, Effect } from "@reprise/contracts";
import { pause } from "@reprise/util/waiting";
import type { Toolbox, ToolRequest, ToolResult } from "../tools/toolbox.ts";

const BACK_OFF_MS = [100, 400, 1600];
/** The toolbox waits out each pause that a busy server asks for. */
const PAUSES_MAX = 10;

/** Thrown by `beforeSend` when the run no longer wants a call that it has already cleared to leave. */
export class Abandoned extends Error {}

/** Tries again where that can do no harm: a read or an idempotent call, or any call that certainly did not leave. */
export async function callWithRetries(
  toolbox: Toolbox,
  request: ToolRequest,
  effect: Effect,
): Promise<ToolResult> {
  let isAbandoned = false;
  let isCleared = false;
  const watched: ToolRequest = {
    ...request,
    async beforeSend() {
      await request.beforeSend();
      isCleared = true;
    },
    async whileWaiting() {
      await request.whileWaiting?.();
      // A write's signal never fires, so this is how one that was refused learns that its run has ended.
      if (isCleared) await request.beforeSend();
    },
  };
  const tryOnce = (): Promise<ToolResult> =>
    toolbox.call(watched).catch((error: unknown) => {
      if (!(error instanceof Abandoned)) throw error;
      isAbandoned = true;
      return { kind: "unsent", reason: error.message };
    });

  const backOffMs = [...BACK_OFF_MS];
  let pauses = 0;
  let last = await tryOnce();
  let result = last;
  while (last.kind === "unsent" || (last.kind === "unknown" && effect !== "write")) {
    if (last.retry === "useless" || isAbandoned) break;
    if (last.retry === "after_pause") {
      if (++pauses > PAUSES_MAX) break;
    } else {
      const delayMs = backOffMs.shift();
      if (delayMs === undefined) break;
      await pause(delayMs, request.signal);
    }
    if (request.signal.aborted) break;
    last = await tryOnce();
    // A later try that did not leave says nothing about an earlier one that may have arrived.
    if (last.kind !== "unsent" || result.kind === "unsent") result = last;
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
        ...(result.whole !== undefined && { result: result.whole }),
      };
    case "unsent":
    case "unknown": {
      const verb = result.retry ? "failed" : "could not be reached";
      return { kind: "error", error: { name: "ToolError", message: `${tool} ${verb}: ${result.reason}` } };
    }
  }
}
