import type { Stop, Streams } from "@reprise/bus";
import {
  controlTopics,
  DEFAULT_TENANT,
  type DeletionEvent,
  type Principal,
  RefusedError,
} from "@reprise/contracts";
import { ControlView, type IsDeleted } from "./control-view.ts";
import { watchDeletions } from "./deletion-watch.ts";

/** What became of a tenant that was once deleted. */
interface TenantDeletionState {
  readonly phase: "deleting" | "deleted" | "remade";
  /** Names its latest deletion, and so tells the tenant from those that had its id before. */
  readonly deletion: string;
}

type DeletionStates = ReadonlyMap<string, TenantDeletionState>;

function evolve(states: DeletionStates, event: DeletionEvent): DeletionStates {
  const deletion = "deletion" in event ? event.deletion : (states.get(event.tenant)?.deletion ?? "");
  const phases = {
    "tenant.deleting": "deleting",
    "tenant.deleted": "deleted",
    "tenant.remade": "remade",
  } as const;
  return new Map(states).set(event.tenant, { phase: phases[event.type], deletion });
}

export function isDeletedState(state: TenantDeletionState | undefined): boolean {
  return state !== undefined && state.phase !== "remade";
}

export function deletedTenantError(tenant: string): RefusedError {
  return new RefusedError("not_found", `The tenant ${tenant} has been deleted.`);
}

/** The tenants that have been deleted. */
export class Deletions {
  readonly #streams: Streams;
  readonly #view: ControlView<DeletionEvent, DeletionStates>;

  constructor(streams: Streams) {
    this.#streams = streams;
    this.#view = new ControlView(streams, controlTopics.deletions, {
      initial: new Map() as DeletionStates,
      evolve,
    });
  }

  /** From memory, except that a tenant is only called gone once the log has been asked. */
  async deletionOf(tenant: string): Promise<TenantDeletionState | undefined> {
    if (tenant === DEFAULT_TENANT) return undefined;
    const state = (await this.#view.current(DEFAULT_TENANT)).get(tenant);
    return isDeletedState(state) ? this.latestDeletionOf(tenant) : state;
  }

  readonly isDeleted: IsDeleted = async (tenant) => isDeletedState(await this.deletionOf(tenant));

  async latestDeletionOf(tenant: string): Promise<TenantDeletionState | undefined> {
    return (await this.#view.latest(DEFAULT_TENANT)).get(tenant);
  }

  /** Closes the tenant, unless it was deleted again since `previous`, the deletion that its caller last knew of. */
  async begin(by: Principal, tenant: string, deletion: string, previous: string | undefined): Promise<void> {
    await this.#view.update(DEFAULT_TENANT, (states) =>
      states.get(tenant)?.deletion === previous
        ? { type: "tenant.deleting", by, tenant, deletion }
        : undefined,
    );
  }

  async finish(tenant: string, deletion: string): Promise<void> {
    await this.#view.update(DEFAULT_TENANT, (states) => {
      const state = states.get(tenant);
      const isUnderWay = state?.phase === "deleting" && state.deletion === deletion;
      return isUnderWay ? { type: "tenant.deleted", tenant } : undefined;
    });
  }

  /** Lets an id be used again. It does nothing for one that is not deleted. */
  async remake(by: Principal, tenant: string): Promise<void> {
    await this.#view.update(DEFAULT_TENANT, (states) => {
      const phase = states.get(tenant)?.phase;
      if (phase === "deleting") {
        const message = `The tenant ${tenant} is still being deleted. Make it again once that is done.`;
        throw new RefusedError("not_finished", message);
      }
      return phase === "deleted" ? { type: "tenant.remade", by, tenant } : undefined;
    });
  }

  /** Whoever keeps something of a tenant in memory drops it here. It is called more than once for a deletion. */
  onForget(forget: (tenant: string) => void): Promise<Stop> {
    return watchDeletions(this.#streams, forget);
  }

  close(): Promise<void> {
    return this.#view.close();
  }
}
