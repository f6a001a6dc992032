// The log's part of an erasure and of a deletion. Each step can be repeated, and the learner's part follows.
import { setTimeout as sleep } from "node:timers/promises";
import type { Streams } from "@reprise/bus";
import { CONTROL_FORMAT, controlTopics, type Erasure, handOffs, type MessageOf } from "@reprise/contracts";
import { eraseJournal, standingOf, unindexRun } from "@reprise/journal";
import { announceErasure, type ServiceContext } from "@reprise/platform/context";

/** Time for every process to hear of a deletion, and for the writes that were on their way to land. */
const SETTLE_MS = 1000;

/** However often it is repeated, the text is the same. Nothing folds these events. */
async function noteErasure(streams: Streams, tenant: string, erasure: Erasure): Promise<void> {
  const { topic, event } = controlTopics.erasures;
  const { run, erasedAt: at, erasedBy: by } = erasure;
  const noted = { format: CONTROL_FORMAT, at, event: event.parse({ type: "run.erased", by, run }) };
  await streams.append({ topic, tenant }, JSON.stringify(noted), { dedupeId: run });
}

export async function finishErasure(
  context: ServiceContext,
  { by, ...ref }: MessageOf<typeof handOffs.runErased>,
): Promise<void> {
  const { bus, messenger } = context;
  // An expired run's idempotency key has started another since.
  if ((await standingOf(bus.streams, ref)) === "unfinished") return;
  await noteErasure(bus.streams, ref.tenant, await eraseJournal(bus.streams, ref, by));
  await unindexRun(bus.streams, ref);
  await messenger.handOff(handOffs.traceErased, ref);
  announceErasure(context, ref.tenant);
  await bus.storage.scrub();
}

export async function finishDeletion(
  { bus, messenger, deletions, logger }: ServiceContext,
  { tenant, doomed, by, deletion, previous }: MessageOf<typeof handOffs.tenantDeleting>,
): Promise<void> {
  await deletions.begin(by, doomed, deletion, previous);
  for (const pauseMs of [0, SETTLE_MS]) {
    await sleep(pauseMs);
    // A message that comes again must not touch a tenant that was made again.
    const fate = await deletions.latestDeletionOf(doomed);
    if (fate?.phase !== "deleting" || fate.deletion !== deletion) return;
    await bus.storage.removeTenant(doomed);
  }
  await messenger.handOff(handOffs.tenantDeleted, { tenant, doomed });
  await bus.storage.scrub();
  await deletions.finish(doomed, deletion);
  logger.info({ tenant: doomed }, "Deleted a tenant.");
}
