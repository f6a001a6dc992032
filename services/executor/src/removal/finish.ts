// The log's part of an erasure and of a deletion. Each step can be repeated, and the learner's part follows.
import { setTimeout as sleep } from "node:timers/promises";
import type { Bus, Messenger, Streams } from "@reprise/bus";
import { CONTROL_FORMAT, controlTopics, type Erasure, handOffs, type MessageOf } from "@reprise/contracts";
import type { Deletions } from "@reprise/control";
import { removeConversationOf } from "@reprise/conversations";
import {
  eraseJournal,
  findCopies,
  type Journals,
  type Ledger,
  runPhaseOf,
  unindexRuns,
} from "@reprise/journal";
import { announceErasure } from "@reprise/platform/context";
import type { Logger } from "@reprise/platform/logging";
import { forgetFailures } from "../mending/recent-failures.ts";

/** Time for every process to hear of a deletion, and for the writes that were on their way to land. */
const SETTLE_MS = 1000;

interface Dependencies {
  readonly bus: Bus;
  readonly messenger: Messenger;
  readonly deletions: Deletions;
  readonly journals: Journals;
  readonly ledger: Ledger;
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
  { bus, messenger, journals, ledger }: Dependencies,
  { tenant, run, by, copies = [], submitters = [], isLateCopy }: MessageOf<typeof handOffs.runErased>,
): Promise<void> {
  const { streams } = bus;
  if ((await runPhaseOf(streams, { tenant, run })) === "unfinished") {
    if (isLateCopy)
      throw new Error(`Run ${run} holds data of an erased run, and is erased once it has ended.`);
    // An expired run's idempotency key has started another since.
    return;
  }
  if (isLateCopy) await removeConversationOf(bus, { tenant, run });
  const runs = [run, ...copies];
  const erasures = [await eraseJournal(streams, { tenant, run }, by, copies)];
  for (const copy of copies) erasures.push(await eraseJournal(streams, { tenant, run: copy }, by));
  for (const erasure of erasures) await noteErasure(streams, tenant, erasure);
  await ledger.noteRemoval(tenant, "erased", runs);
  await unindexRuns(streams, tenant, runs);
  for (const submitter of submitters) await forgetFailures(bus.records, tenant, submitter, runs);
  for (const erased of runs) await messenger.handOff(handOffs.traceErased, { tenant, run: erased });
  // Those that read one of the runs after the gateway had looked, and before its tombstone.
  for (const late of await findCopies({ streams, journals }, tenant, runs)) {
    await messenger.handOff(handOffs.runErased, { tenant, run: late.run, by, isLateCopy: true });
  }
  announceErasure({ bus }, tenant);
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
