// Tells whoever watches a tenant that one of its runs has changed. Nothing is stored, and no run waits for it.
import type { Signals, Stop } from "@reprise/bus";
import { type RunChange, runChange } from "@reprise/contracts";
import { type RunState, statusOf } from "@reprise/run";

const SIGNAL = "run.changed";

export function announceChange(signals: Signals, before: RunState | undefined, after: RunState): void {
  const status = statusOf(after);
  const decisionsChanged = before
    ? before.openDecisions !== after.openDecisions
    : !after.openDecisions.isEmpty();
  if (before && !decisionsChanged && statusOf(before) === status) return;
  const { tenant, run } = after.submission;
  signals.broadcast(SIGNAL, tenant, JSON.stringify({ run, status, decisionsChanged } satisfies RunChange));
}

export function listenForChanges(
  signals: Signals,
  tenant: string,
  onChange: (change: RunChange) => void,
): Promise<Stop> {
  return signals.listen(SIGNAL, (sender, payload) => {
    if (sender === tenant) onChange(runChange.parse(JSON.parse(payload)));
  });
}
