import { announceProgress, type Bus } from "@reprise/bus";
import type { ToolProgress } from "@reprise/contracts";
import type { ToolRequest } from "./toolbox.ts";

const WINDOW_MS = 1000;
const REPORTS_PER_WINDOW = 10;
const MESSAGE_CHARS_MAX = 300;

/** Passes one call's progress on to the gateways. A server that floods is heard only in part. */
export function progressRelay(
  { signals }: Pick<Bus, "signals">,
  { tenant, run, tool }: ToolRequest,
): (progress: ToolProgress) => void {
  let window = { endsAt: 0, reports: 0 };
  return ({ progress, total, message }) => {
    if (Date.now() >= window.endsAt) window = { endsAt: Date.now() + WINDOW_MS, reports: 0 };
    if (++window.reports > REPORTS_PER_WINDOW) return;
    const shortened = message?.slice(0, MESSAGE_CHARS_MAX).toWellFormed();
    announceProgress(signals, tenant, { run, tool, progress, total, message: shortened });
  };
}
