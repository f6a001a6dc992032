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
  type TenantDeletion,
} from "@reprise/contracts";
import { type Deletions, isDeletedState } from "@reprise/control";
import { removeConversationOf } from "@reprise/conversations";
import { eraseJournal, runPhaseOf, unfinishedError } from "@reprise/journal";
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
}

/** Begins erasures and deletions. Each starts with a hand-off, so an executor finishes it even if this process dies. */
export class Removal {
  constructor(private readonly deps: Dependencies) {}

  /** Resolves once the journal is gone. `hasExpired` vouches for a run of which only what was learned is left. */
  async eraseRun(by: Principal, run: string, hasExpired: boolean): Promise<Erasure> {
    const { bus, messenger } = this.deps;
    // Other commands take the start of an id. With `hasExpired`, that would be called erased.
    if (!isWholeRunId(run))
      throw new RefusedError("invalid_request", "Erasing cannot be undone, so it takes a run's whole id.");
    const ref = refOf(by.tenant, run);
    const status = await runPhaseOf(bus.streams, ref);
    if (status === "unfinished") throw unfinishedError(run);
    if (status === "absent" && !hasExpired) throw noSuchRun(run);
    // First, since only the journal names it.
    await removeConversationOf(bus, ref);
    await messenger.handOff(handOffs.runErased, { ...ref, by });
    const erasure = await eraseJournal(bus.streams, ref, by);
    announceErasure(this.deps, by.tenant);
    return erasure;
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
