import type { Streams } from "@reprise/bus";
import { controlTopics, handOffs, type RunRef } from "@reprise/contracts";
import { erasureOf } from "@reprise/journal";
import type { ServiceContext } from "@reprise/platform/context";
import { z } from "zod";
import type { ShelfView } from "./shelf.ts";

const stored = z.object({ event: controlTopics.capabilities.event });

/** Call it after storing anything of a run. Then an erasure either is seen here, or finds what was stored. */
export async function repeatErasure({ bus, messenger }: ServiceContext, ref: RunRef): Promise<void> {
  if (await erasureOf(bus.streams, ref)) await messenger.handOff(handOffs.traceErased, ref);
}

/** A capability holds its run's intent, code and values, so it is erased with the run, and every version of it. */
export async function eraseCapabilitiesOf(
  { tenant, run }: RunRef,
  shelf: ShelfView,
  streams: Streams,
): Promise<void> {
  const { capabilities } = await shelf.latest(tenant);
  for (const { name } of capabilities.filter(({ fromRun }) => fromRun === run)) {
    // Without a time, so that other runs of the same program can promote it again.
    await shelf.update(tenant, () => ({ type: "capability.removed", name }));
  }
  const subject = { topic: controlTopics.capabilities.topic, tenant };
  // The last message stays, since the next append must name it.
  const before = (await streams.last(subject))?.sequence ?? 0;
  const isOfRun = (payload: string): boolean => {
    const { event } = stored.parse(JSON.parse(payload));
    return event.type === "capability.defined" && event.capability.fromRun === run;
  };
  await streams.remove(subject, { before, where: isOfRun });
}
