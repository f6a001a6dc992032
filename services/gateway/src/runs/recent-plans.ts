import { hash } from "node:crypto";
import type { Plan, Submission } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import { isLarge, jsonLengthUpTo } from "@reprise/util/slicing";
import { LRUCache } from "lru-cache";

const PLANS_MAX = 500;
const CHARS_MAX = 4 * 1024 * 1024;
const PLAN_CHARS_MAX = 128 * 1024;
/** The analyzer may have been a moment behind the catalogue, or may have been upgraded since. */
const KEPT_MS = 10_000;

interface KeptPlan {
  readonly plan: Plan;
  /** A control view gives the same object until it changes. */
  readonly catalogue: object;
  readonly capabilities: object;
}

export interface PlanLookup {
  readonly plan?: Plan;
  /** Takes the plan that the submission is given when there is none. */
  keep?(plan: Plan): void;
}

/** The plans of programs that were submitted a moment ago, which need no second trip through the compiler. */
export class RecentPlans {
  readonly #control: Pick<Control, "catalogue" | "capabilities">;
  readonly #kept = new LRUCache<string, KeptPlan>({
    max: PLANS_MAX,
    maxSize: CHARS_MAX,
    ttl: KEPT_MS,
    ttlAutopurge: true,
  });

  constructor({ control }: { readonly control: Pick<Control, "catalogue" | "capabilities"> }) {
    this.#control = control;
  }

  async lookUp({ tenant, source, limits, options, check }: Submission): Promise<PlanLookup> {
    if ((source.kind !== "code" && source.kind !== "tasks") || isLarge(source)) return {};
    const key = `${tenant}.${hash("sha256", JSON.stringify([source, limits, options, check]))}`;
    const [catalogue, capabilities] = await Promise.all([
      this.#control.catalogue.current(tenant),
      this.#control.capabilities.current(tenant),
    ]);
    const kept = this.#kept.get(key);
    if (kept?.catalogue === catalogue && kept.capabilities === capabilities) return { plan: kept.plan };
    return {
      keep: (plan) => {
        const size = jsonLengthUpTo(plan, PLAN_CHARS_MAX);
        if (size <= PLAN_CHARS_MAX) this.#kept.set(key, { plan, catalogue, capabilities }, { size });
      },
    };
  }

  forget(tenant: string): void {
    const keys = [...this.#kept.keys()].filter((key) => key.startsWith(`${tenant}.`));
    for (const key of keys) this.#kept.delete(key);
  }
}
