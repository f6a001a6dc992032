import type { Config } from "@reprise/config";
import {
  type Capability,
  type CapabilityChange,
  type CapabilityView,
  lineageOf,
  noSuchRun,
  RefusedError,
  type RunRef,
  type Trace,
} from "@reprise/contracts";
import { type Control, digestsIn } from "@reprise/control";
import { Journals } from "@reprise/journal";
import { traceOf } from "@reprise/run";
import { sameJson } from "@reprise/util/json";
import { lookUp } from "@reprise/util/tool-names";
import { within } from "@reprise/util/waiting";
import { cleanIntent, extractFromRun } from "../episodes/extraction.ts";
import type { ProgramGeneralizer } from "../programs/program-generalizer.ts";
import { type ErasureDependencies, repeatErasure } from "../projection/erasure.ts";
import type { TenantViews } from "../projection/tenant-views.ts";
import { CAPABILITIES_MAX, type CapabilityStore } from "./capability-store.ts";
import { countedRunsOf } from "./counted-runs.ts";
import { defineCapability } from "./definition.ts";
import { activated, missingPart, type AvailableDependencies } from "./health.ts";
import { isNameTaken } from "./naming.ts";
import { whyNeverCached } from "./never-cached.ts";
import type { Promoter } from "./promoter.ts";
import { statisticsOf } from "./statistics.ts";

/** Definitions are on the log, so they are given without their latest statistics rather than not at all. */
const STATISTICS_WAIT_MS = 15_000;

interface Dependencies extends ErasureDependencies {
  readonly control: Control;
  readonly learning: Config["learning"];
  readonly promoter: Promoter;
  readonly views: TenantViews;
  readonly generalizer: ProgramGeneralizer;
  readonly store: CapabilityStore;
}

function named<Found extends Capability>(capabilities: readonly Found[], name: string): Found {
  const result = lookUp(capabilities, name, "capability");
  if (result.kind !== "found") throw new RefusedError("not_found", result.message);
  return result.found;
}

function claimName(name: string, others: readonly Capability[]): void {
  if (isNameTaken(name, others))
    throw new RefusedError("name_taken", `Another capability has, or had, the name "${name}".`);
}

/** One program serves many jobs: with other defaults, it is another capability. */
function isSameWork(a: Capability, b: Capability): boolean {
  return a.fingerprints[0] === b.fingerprints[0] && sameJson(a.parameters, b.parameters);
}

function changed(
  current: Capability,
  change: CapabilityChange,
  available: AvailableDependencies,
): Capability {
  const { name = current.name, status } = change;
  const others = available.capabilities.filter((each) => each !== current);
  let next = {
    ...current,
    retainedFrom: undefined,
    name,
    intent: cleanIntent(change.intent) || current.intent,
  };
  if (name !== current.name) {
    claimName(name, others);
    const callers = others.filter(({ uses }) => uses.includes(current.name)).map((each) => each.name);
    if (callers.length > 0) {
      throw new RefusedError(
        "invalid_request",
        `${current.name} cannot be renamed: ${callers.join(", ")} calls it by that name.`,
      );
    }
    next.formerNames = [...current.formerNames.filter((former) => former !== name), current.name];
  }
  if (change.cache !== undefined) next.cache = change.cache ?? undefined;
  if (status === "disabled") next = { ...next, status, problem: undefined, degradedBy: undefined };
  if (status !== "active") return next;
  const missing = missingPart(next, available);
  if (missing !== undefined)
    throw new RefusedError("invalid_request", `${name} cannot be enabled. ${missing}`);
  return activated(next, available, Date.now());
}

/** What people and agents do with capabilities. */
export class CapabilityService {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  async list(tenant: string): Promise<CapabilityView[]> {
    const { control, promoter, views, store, learning } = this.#deps;
    const reconciled = await within(promoter.reconcile(tenant), STATISTICS_WAIT_MS).catch(() => undefined);
    const view = reconciled ?? (await views.cached(tenant));
    const { halfLifeDays } = learning.promotion;
    const latest = await store.latest(tenant);
    const catalogue = await control.catalogue.current(tenant);
    const tools = new Map(catalogue.flatMap((server) => server.tools.map((tool) => [tool.id, tool])));
    return latest.capabilities
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
      .map((capability) => {
        const runs = countedRunsOf(view, capability, latest);
        const statistics = statisticsOf(runs, Date.now(), halfLifeDays);
        return {
          ...capability,
          statistics,
          neverCached: whyNeverCached(capability, tools),
          currentVersion: capability.version,
        };
      });
  }

  async show(tenant: string, name: string): Promise<CapabilityView> {
    return named(await this.list(tenant), name);
  }

  /** Saving a run again gives the capability that it already has, unless another name is asked for. */
  async save(
    ref: RunRef,
    wanted: { name?: string | undefined; intent?: string | undefined },
  ): Promise<CapabilityView> {
    const { control, generalizer, store } = this.#deps;
    const trace = await this.#completedTrace(ref);
    const general = await generalizer.generalize(trace);
    if (general.kind === "unsupported") {
      throw new RefusedError("invalid_program", `Run ${ref.run} cannot be saved: ${general.reason}.`);
    }
    const { episode } = extractFromRun({ ...trace, intent: wanted.intent ?? trace.intent }, general);
    const draft = { ...general, name: wanted.name, fingerprints: [general.fingerprint], example: episode };
    const catalogue = await control.catalogue.latest(ref.tenant);
    let name = "";
    await store.update(ref.tenant, ({ capabilities }) => {
      const capability = defineCapability(draft, catalogue, capabilities, Date.now());
      const same = capabilities.find(
        (each) => isSameWork(each, capability) && each.name === (wanted.name ?? each.name),
      );
      name = (same ?? capability).name;
      if (same?.retainedFrom !== undefined)
        return { type: "capability.defined", capability: { ...same, retainedFrom: undefined } };
      if (same) return undefined;
      claimName(name, capabilities);
      if (capabilities.length >= CAPABILITIES_MAX) {
        throw new RefusedError(
          "too_large",
          `A tenant can have ${CAPABILITIES_MAX} capabilities. Delete one first.`,
        );
      }
      return { type: "capability.defined", capability };
    });
    await repeatErasure(this.#deps, ref);
    return this.show(ref.tenant, name);
  }

  async change(tenant: string, name: string, change: CapabilityChange): Promise<CapabilityView> {
    const { control, store } = this.#deps;
    const digests = digestsIn(await control.catalogue.latest(tenant));
    let newName = name;
    await store.update(tenant, ({ capabilities }) => {
      const current = named(capabilities, name);
      const next = changed(current, change, { digests, capabilities });
      newName = next.name;
      return { type: "capability.defined", capability: { ...next, lineage: lineageOf(current) } };
    });
    return this.show(tenant, newName);
  }

  async remove(tenant: string, name: string): Promise<void> {
    await this.#deps.store.update(tenant, ({ capabilities }) => ({
      type: "capability.removed",
      name: named(capabilities, name).name,
      at: Date.now(),
    }));
  }

  /** From the journal, since a run can be saved before its trace has arrived. */
  async #completedTrace(ref: RunRef): Promise<Trace> {
    const journal = await new Journals(this.#deps.bus).load(ref);
    if (!journal) throw noSuchRun(ref.run);
    const trace = traceOf(journal.state);
    if (trace.status === "completed") return trace;
    const code = trace.endedAt === undefined ? "not_finished" : "invalid_request";
    throw new RefusedError(
      code,
      `Only a completed run can be saved, and the status of ${ref.run} is ${trace.status}.`,
    );
  }
}
