import type { Bus } from "@reprise/bus";
import type { Inbox } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import { type Journals, OpenDecisions } from "@reprise/journal";
import { pendingDecisionsOf } from "@reprise/run";
import { LRUCache } from "lru-cache";
import { flagChangedTools } from "./changed-tools.ts";
import { findJournal } from "./find-journal.ts";

const TENANTS_KEPT_MAX = 100;
const KEPT_MS = 10 * 60_000;

interface Dependencies {
  readonly bus: Bus;
  readonly control: Control;
  readonly journals: Journals;
}

/** The open decisions of a tenant's runs. */
export class DecisionInbox {
  readonly #open = new LRUCache<string, OpenDecisions>({
    max: TENANTS_KEPT_MAX,
    ttl: KEPT_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    memoMethod: (tenant) => new OpenDecisions(this.deps.bus, tenant),
  });

  constructor(private readonly deps: Dependencies) {}

  async list(tenant: string, run: string | undefined, limit: number): Promise<Inbox> {
    const { decisions: oldest, total } = await this.#oldest(tenant, run, limit);
    const catalogue = await this.deps.control.catalogue.current(tenant);
    const decisions = oldest.map((item) => ({
      ...item,
      decision: flagChangedTools(item.decision, catalogue),
    }));
    return { decisions, total };
  }

  forget(tenant: string): void {
    this.#open.delete(tenant);
  }

  async #oldest(tenant: string, run: string | undefined, limit: number): Promise<Inbox> {
    if (run === undefined) return this.#open.memo(tenant).list(Date.now(), limit);
    const pending = pendingDecisionsOf((await findJournal(this.deps.journals, tenant, run)).state);
    return { decisions: pending.slice(0, limit), total: pending.length };
  }
}
