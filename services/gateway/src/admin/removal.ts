import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Bus, Messenger } from "@reprise/bus";
import {
  DEFAULT_TENANT,
  type Erasure,
  handOffs,
  noSuchRun,
  type Principal,
  RefusedError,
  type RunCopy,
  type TenantDeletion,
} from "@reprise/contracts";
import { type Deletions, isDeletedState } from "@reprise/control";
import { removeConversationOf } from "@reprise/conversations";
import {
  eraseJournal,
  findCopies,
  type Journals,
  runPhaseOf,
  unfinishedError,
  unlessErased,
} from "@reprise/journal";
import { announceErasure } from "@reprise/platform/context";
import type { Access } from "../access/access.ts";
import { refOf } from "../runs/find-journal.ts";
import { isWholeRunId } from "../runs/submission.ts";

const DELETION_WAIT_MS = 20_000;
const DELETION_POLL_MS = 100;

interface Dependencies {
  readonly bus: Bus;
  readonly messenger: Messenger;
  readonly deletions: Deletions;
  readonly access: Access;
  readonly journals: Journals;
}

/** Its journal is all that keeps a run from sending a write twice, and aborting it runs undos, so a person decides. */
function refuseUnfinished(run: string, copies: readonly RunCopy[]): void {
  const unfinished = copies.filter(({ hasEnded }) => !hasEnded).map((copy) => copy.run);
  if (unfinished.length === 0) return;
  throw new RefusedError(
    "not_finished",
    `These runs hold data of run ${run}, and have not ended: ${unfinished.join(", ")}. Nothing was erased. Wait for them or abort them.`,
  );
}

/** Begins erasures and deletions. Each starts with a hand-off, so an executor finishes it even if this process dies. */
export class Removal {
  constructor(private readonly deps: Dependencies) {}

  /** The runs that erasing this one would erase too. */
  async copiesOf(tenant: string, run: string, hasExpired: boolean): Promise<RunCopy[]> {
    const { bus, journals } = this.deps;
    // Other commands take the start of an id. With `hasExpired`, that would be called erased.
    if (!isWholeRunId(run))
      throw new RefusedError("invalid_request", "Erasing cannot be undone, so it takes a run's whole id.");
    if (!hasExpired && (await runPhaseOf(bus.streams, refOf(tenant, run))) === "absent") throw noSuchRun(run);
    return findCopies({ streams: bus.streams, journals }, tenant, [run]);
  }

  /** Resolves once the journals are gone. `hasExpired` vouches for a run of which only copies are left. */
  async eraseRun(by: Principal, run: string, hasExpired: boolean): Promise<Erasure> {
    const { bus, messenger, journals } = this.deps;
    const { tenant } = by;
    const found = await this.copiesOf(tenant, run, hasExpired);
    if ((await runPhaseOf(bus.streams, { tenant, run })) === "unfinished") throw unfinishedError(run);
    refuseUnfinished(run, found);
    const copies = found.map((copy) => copy.run);
    // First, since only the journals name them.
    const submitters = new Set<string>();
    for (const each of [run, ...copies]) {
      const journal = await journals.load({ tenant, run: each }).catch(unlessErased);
      if (journal) submitters.add(journal.state.submission.by.id);
      await removeConversationOf(bus, { tenant, run: each });
    }
    await messenger.handOff(handOffs.runErased, { tenant, run, by, copies, submitters: [...submitters] });
    const erasure = await eraseJournal(bus.streams, { tenant, run }, by, copies);
    for (const copy of copies) await eraseJournal(bus.streams, { tenant, run: copy }, by);
    announceErasure(this.deps, tenant);
    return copies.length > 0 ? { ...erasure, copies } : erasure;
  }

  /** The tenant is closed at once. The reply waits a while for its data to go. */
  async deleteTenant(by: Principal, id: string, signal: AbortSignal): Promise<TenantDeletion> {
    const { deletions, messenger } = this.deps;
    if (id === DEFAULT_TENANT) {
      throw new RefusedError(
        "invalid_request",
        "The tenant default is the operator's own, and cannot be deleted.",
      );
    }
    const before = await deletions.latestDeletionOf(id);
    if (!isDeletedState(before)) {
      await this.deps.access.checkManages(by, id);
      const order = { doomed: id, by, deletion: randomUUID(), previous: before?.deletion };
      await messenger.handOff(handOffs.tenantDeleting, { tenant: DEFAULT_TENANT, ...order });
      await deletions.begin(by, id, order.deletion, order.previous);
    }
    const deadline = Date.now() + DELETION_WAIT_MS;
    while ((await deletions.latestDeletionOf(id))?.phase === "deleting") {
      if (signal.aborted || Date.now() > deadline) return { id, status: "deleting" };
      await sleep(DELETION_POLL_MS);
    }
    return { id, status: "deleted" };
  }
}
