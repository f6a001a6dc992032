// The log's part of an erasure and of a deletion. Each step can be repeated, and the learner's part follows.
import { setTimeout as sleep } from "node:timers/promises";
import type { Bus, Messenger, Streams } from "@reprise/bus";
import { CONTROL_FORMAT, controlTopics, type Erasure, handOffs, type MessageOf } from "@reprise/contracts";
import type { Deletions } from "@reprise/control";
import { eraseJournal, runPhaseOf, unindexRun } from "@reprise/journal";
import { announceErasure } from "@reprise/platform/context";
import type { Logger } from "@reprise/platform/logging";

/** Time for every process to hear of a deletion, and for the writes that were on their way to land. */
const SETTLE_MS = 1000;

interface Dependencies {
  readonly bus: Bus;
  readonly messenger: Messenger;
  readonly deletions: Deletions;
  readonly logger: Logger;
}

/** However often it is repeated, the text is the same. Nothing folds these events. */
async function noteErasure(streams: Streams, tenant: string, erasure: Erasure): Promise<void> {
  const { topic, event } = controlTopics.erasures;
  const { run, erasedAt: at, erasedBy: by } = erasure;
  const noted = { format: CONTROL_FORMAT, at, event: event.parse({ type: "run.erased", by, run }) };
  await streams.append({ topic, tenant }, JSON.stringify(noted), { dedupeId: run });
}

export async function finishErasure(
  { bus, messenger }: Dependencies,
  { by, ...ref }: MessageOf<typeof handOffs.runErased>,
): Promise<void> {
  // An expired run's idempotency key has started another since.
  if ((await runPhaseOf(bus.streams, ref)) === "unfinished") return;
  await noteErasure(bus.streams, ref.tenant, await eraseJournal(bus.streams, ref, by));
  await unindexRun(bus.streams, ref);
  await messenger.handOff(handOffs.traceErased, ref);
  announceErasure({ bus }, ref.tenant);
  await bus.storage.scrub();
}

export async function finishDeletion(
  { bus, messenger, deletions, logger }: Dependencies,
  { tenant, doomed: target, by, deletion, previous }: MessageOf<typeof handOffs.tenantDeleting>,
): Promise<void> {
  await deletions.begin(by, target, deletion, previous);
  for (const pauseMs of [0, SETTLE_MS]) {
    await sleep(pauseMs);
    // A message that comes again must not touch a tenant that was made again.
    const latest = await deletions.latestDeletionOf(target);
    if (latest?.phase !== "deleting" || latest.deletion !== deletion) return;
    await bus.storage.removeTenant(target);
  }
  await messenger.handOff(handOffs.tenantDeleted, { tenant, doomed: target });
  await bus.storage.scrub();
  await deletions.finish(target, deletion);
  logger.info({ tenant: target }, "Deleted a tenant.");
}
