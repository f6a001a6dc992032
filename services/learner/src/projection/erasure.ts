import type { Bus, Messenger } from "@reprise/bus";
import { handOffs, type RunRef } from "@reprise/contracts";
import { erasureOf } from "@reprise/journal";

export interface ErasureDependencies {
  readonly bus: Bus;
  readonly messenger: Messenger;
}

/** Call it after storing anything of a run. Then an erasure either is seen here, or finds what was stored. */
export async function repeatErasure({ bus, messenger }: ErasureDependencies, ref: RunRef): Promise<void> {
  if (await erasureOf(bus.streams, ref)) await messenger.handOff(handOffs.traceErased, ref);
}
