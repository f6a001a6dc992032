import type { Messenger } from "@reprise/bus";
import {
  type Capability,
  type CapabilityCheck,
  type CheckReport,
  handOffs,
  RefusedError,
} from "@reprise/contracts";
import { basisOfCheck, type Catalogue, type Control, isCheckDue, withCallees } from "@reprise/control";
import { sameJson } from "@reprise/util/json";
import type { TenantViews } from "../projection/tenant-views.ts";
import type { CapabilityStore } from "./capability-store.ts";
import { countedRunsOf } from "./counted-runs.ts";
import { afterCheck } from "./health.ts";

/** A check that finds what the last one did is stored only this often, since each holds the whole capability. */
const SAME_CHECK_KEPT_MS = 60_000;

interface Dependencies {
  readonly control: Control;
  readonly messenger: Messenger;
  readonly store: CapabilityStore;
  readonly views: TenantViews;
}

function isRepeat(before: Capability, after: Capability): boolean {
  const timeless = ({ check, status }: Capability): unknown => [{ ...check, at: 0 }, status];
  const isRecent = Date.now() - (before.check?.at ?? 0) < SAME_CHECK_KEPT_MS;
  return (
    isRecent && sameJson(timeless(before), timeless(after)) && sameJson(before.toolDigests, after.toolDigests)
  );
}

/** The learner's side of checks. It may not ask an executor, which asks it, so it hands them off. */
export class CapabilityChecks {
  readonly #deps: Dependencies;
  /** The surroundings in which each definition's check was last handed off. */
  readonly #requested = new WeakMap<Capability, { catalogue: Catalogue; basis: string }>();

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  async requestDue(tenant: string): Promise<void> {
    const { control, messenger, store } = this.#deps;
    const { capabilities } = await store.current(tenant);
    const catalogue = await control.catalogue.current(tenant);
    for (const capability of capabilities) {
      if (!isCheckDue(capability, { catalogue, capabilities })) continue;
      const basis = basisOfCheck(capability, { catalogue, capabilities });
      const last = this.#requested.get(capability);
      if (last?.catalogue === catalogue && last.basis === basis) continue;
      await messenger.handOff(handOffs.checkDue, { tenant, name: capability.name });
      this.#requested.set(capability, { catalogue, basis });
    }
  }

  /** A check of code or tools that have changed since is not kept. */
  async record(tenant: string, name: string, found: CapabilityCheck): Promise<CheckReport> {
    const { control, store } = this.#deps;
    const catalogue = await control.catalogue.latest(tenant);
    const state = await store.update(tenant, ({ capabilities }) => {
      const current = capabilities.find((each) => each.name === name);
      const surroundings = { catalogue, capabilities };
      if (!current || basisOfCheck(current, surroundings) !== found.basis) return undefined;
      const check = { ...found, ...(current.check?.wasAskedFor && { wasAskedFor: true }) };
      const capability = afterCheck(current, check, surroundings);
      return isRepeat(current, capability) ? undefined : { type: "capability.defined", capability };
    });
    const capability = state.capabilities.find((each) => each.name === name);
    if (!capability)
      throw new RefusedError("not_found", `${name} was deleted or renamed while it was checked.`);
    await this.requestDue(tenant);
    return { name, version: capability.version, status: capability.status, check: found };
  }

  /** An imported capability that a preview of this one could run, and that nobody has run or asked to have checked. */
  async unaskedImport(tenant: string, name: string): Promise<string | undefined> {
    const { store, views } = this.#deps;
    const [view, state] = await Promise.all([views.of(tenant), store.latest(tenant)]);
    const named = state.capabilities.filter((each) => each.name === name);
    const reached = named.flatMap((each) => withCallees(each, state.capabilities));
    return (reached.some(({ isOpen }) => isOpen) ? state.capabilities : reached).find(
      (each) =>
        each.source === "imported" &&
        !each.check?.wasAskedFor &&
        countedRunsOf(view, each, state).length === 0,
    )?.name;
  }
}
