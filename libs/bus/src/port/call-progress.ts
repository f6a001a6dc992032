// A tool's progress, from the executor that made the call to every gateway. It is never journalled.
import { CALL_PROGRESS, type CallProgress, callProgress, type RunRef } from "@reprise/contracts";
import type { Signals, Stop } from "./port.ts";

export function announceProgress(signals: Signals, tenant: string, progress: CallProgress): void {
  signals.broadcast(CALL_PROGRESS, tenant, JSON.stringify(progress));
}

export function listenForProgress(
  signals: Signals,
  { tenant, run }: RunRef,
  onProgress: (progress: CallProgress) => void,
): Promise<Stop> {
  return signals.listen(CALL_PROGRESS, (from, payload) => {
    if (from !== tenant) return;
    const progress = callProgress.parse(JSON.parse(payload));
    if (progress.run === run) onProgress(progress);
  });
}
