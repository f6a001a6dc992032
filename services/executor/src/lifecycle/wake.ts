import type { Messenger, PublishOptions } from "@reprise/bus";
import { handOffs } from "@reprise/contracts";
import type { RunState } from "@reprise/run";

/** Asks for an executor. Waking a run that needs none is harmless. */
export async function wake(
  messenger: Messenger,
  { submission, finishedLayers }: RunState,
  { lapsedLease, ...options }: PublishOptions & { readonly lapsedLease?: string } = {},
): Promise<void> {
  const { tenant, run } = submission;
  let layer = 0;
  while (finishedLayers.has(layer)) layer++;
  await messenger.handOff(handOffs.layerReady, { tenant, run, layer, lapsedLease }, options);
}

/** For after an append from outside: whether the run is now waiting for an executor rather than for a person. */
export function needsExecutor(state: RunState): boolean {
  const canMove = state.plans.length > 0 || state.outcome !== undefined;
  return canMove && state.endedAt === undefined && !state.claim && !state.isWaiting;
}
