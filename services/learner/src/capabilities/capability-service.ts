import type { Config } from "@reprise/config";
import {
  type Capability,
  type CapabilityChange,
  type CapabilityView,
  type LearnerRequest,
  lineageOf,
  noSuchRun,
  RefusedError,
  type RunRef,
} from "@reprise/contracts";
import { type Control, digestsIn, versionsOf } from "@reprise/control";
import { Journals, unlessErased } from "@reprise/journal";
import { sampleOf } from "@reprise/language/shapes";
import { type RunState, traceOf } from "@reprise/run";
import { type Json, sameJson } from "@reprise/util/json";
import { lookUp } from "@reprise/util/tool-names";
import { within } from "@reprise/util/waiting";
import { cleanIntent, extractFromRun } from "../episodes/extraction.ts";
import type { ProgramGeneralizer } from "../programs/program-generalizer.ts";
import { type ErasureDependencies, repeatErasure } from "../projection/erasure.ts";
import type { TenantViews } from "../projection/tenant-views.ts";
import { CAPABILITIES_MAX, type CapabilityState, type CapabilityStore } from "./capability-store.ts";
import { countedRunsOf } from "./counted-runs.ts";
import { defineCapability } from "./definition.ts";
import { activated, missingPart, type AvailableDependencies } from "./health.ts";
import { isNameTaken, named } from "./naming.ts";
import { whyNeverCached } from "./never-cached.ts";
import type { Promoter } from "./promoter.ts";
import { savedVersion } from "./saved-version.ts";
import { statisticsOf } from "./statistics.ts";
import { chosenVersion, numbered } from "./version-rules.ts";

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
  const others = available.capabilities.filter((each) => each.name !== current.name);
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
  if (change.pinned !== undefined) next.pinned = change.pinned || undefined;
  if (change.cache !== undefined) next.cache = change.cache ?? undefined;
  if (status === "disabled") next = { ...next, status, problem: undefined, degradedBy: undefined };
  if (status !== "active") return next;
  const missing = missingPart(next, available);
  if (missing !== undefined)
    throw new RefusedError("invalid_request", `${name} cannot be enabled. ${missing}`);
  return activated(next, available, Date.now());
}

/** The trace leaves out a large result, whose shape still counts. */
function resultOf(state: RunState | undefined): Json | undefined {
  return state?.outcome?.status === "completed" ? sampleOf(state.outcome.result ?? null) : undefined;
}

function holderOf(name: string | undefined, capabilities: readonly Capability[]): Capability | undefined {
  const result = name === undefined ? undefined : lookUp(capabilities, name, "capability");
  return result?.kind === "found" ? result.found : undefined;
}

/** What people and agents do with capabilities. */
export class CapabilityService {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  list(tenant: string): Promise<CapabilityView[]> {
    return this.#views(tenant, ({ capabilities }) =>
      capabilities.toSorted((a, b) => (a.name < b.name ? -1 : 1)),
    );
  }

  versions(tenant: string, name: string): Promise<CapabilityView[]> {
    return this.#views(tenant, (state) => versionsOf(named(state.capabilities, name), state));
  }

  async #views(tenant: string, choose: (state: CapabilityState) => Capability[]): Promise<CapabilityView[]> {
    const { control, promoter, views, store, learning } = this.#deps;
    const reconciled = await within(promoter.reconcile(tenant), STATISTICS_WAIT_MS).catch(() => undefined);
    const view = reconciled ?? (await views.cached(tenant));
    const { halfLifeDays } = learning.promotion;
    const latest = await store.latest(tenant);
    const catalogue = await control.catalogue.current(tenant);
    const tools = new Map(catalogue.flatMap((server) => server.tools.map((tool) => [tool.id, tool])));
    const currentVersions = new Map(latest.capabilities.map(({ name, version }) => [name, version]));
    return choose(latest).map((capability) => {
      const runs = countedRunsOf(view, capability, latest);
      const statistics = statisticsOf(runs, Date.now(), halfLifeDays);
      return {
        ...capability,
        statistics,
        neverCached: whyNeverCached(capability, tools),
        currentVersion: currentVersions.get(capability.name)!,
      };
    });
  }

  async show(tenant: string, name: string): Promise<CapabilityView> {
    return named(await this.list(tenant), name);
  }

  /**
   * Saving a run again gives the capability that it already has, unless another name is asked for. Under the name of
   * other code, it gives a new version.
   */
  async save(
    ref: RunRef,
    wanted: Omit<LearnerRequest<"saveCapability">, keyof RunRef>,
  ): Promise<CapabilityView> {
    const { control, generalizer, store } = this.#deps;
    const run = await this.#completedRun(ref);
    const trace = traceOf(run);
    const general = await generalizer.generalize(trace);
    if (general.kind === "unsupported") {
      throw new RefusedError("invalid_program", `Run ${ref.run} cannot be saved: ${general.reason}.`);
    }
    const { episode } = extractFromRun({ ...trace, intent: wanted.intent ?? trace.intent }, general);
    const draft = { ...general, name: wanted.name, fingerprints: [general.fingerprint], example: episode };
    const catalogue = await control.catalogue.latest(ref.tenant);
    const rival = holderOf(wanted.name, (await store.latest(ref.tenant)).capabilities);
    const rivalResult = rival && (await this.#resultBehind(ref.tenant, rival));
    let saved = { name: "", version: 1 };
    await store.update(ref.tenant, (state) => {
      const { capabilities } = state;
      const capability: Capability = {
        ...defineCapability(draft, catalogue, capabilities, Date.now()),
        source: "saved",
      };
      const holder = holderOf(wanted.name, capabilities);
      const candidates = wanted.name === undefined ? capabilities : holder && versionsOf(holder, state);
      const same = candidates?.find((each) => isSameWork(each, capability));
      saved = same ?? capability;
      if (same?.retainedFrom !== undefined && capabilities.includes(same))
        return { type: "capability.defined", capability: { ...same, retainedFrom: undefined } };
      if (same) return undefined;
      if (holder) {
        const { version, event } = savedVersion(
          { version: holder, result: holder.fromRun === rival?.fromRun ? rivalResult : undefined },
          {
            version: capability,
            result: resultOf(run),
            hasIntent: episode.intent !== "",
            isByPerson: !!wanted.isByPerson,
          },
          state,
          catalogue,
        );
        saved = { name: holder.name, version };
        return event;
      }
      claimName(capability.name, capabilities);
      if (capabilities.length >= CAPABILITIES_MAX) {
        throw new RefusedError(
          "too_large",
          `A tenant can have ${CAPABILITIES_MAX} capabilities. Delete one first.`,
        );
      }
      return { type: "capability.defined", capability };
    });
    await repeatErasure(this.#deps, ref);
    return numbered(await this.versions(ref.tenant, saved.name), saved.version);
  }

  async change(tenant: string, name: string, change: CapabilityChange): Promise<CapabilityView> {
    const { control, store } = this.#deps;
    const catalogue = await control.catalogue.latest(tenant);
    const digests = digestsIn(catalogue);
    let newName = name;
    await store.update(tenant, (state) => {
      const { capabilities } = state;
      const current = named(capabilities, name);
      const chosen = chosenVersion(current, change.version ?? current.version, state, catalogue);
      const next = changed(chosen, change, { digests, capabilities });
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

  async #resultBehind(tenant: string, { fromRun }: Capability): Promise<Json | undefined> {
    const journal = await new Journals(this.#deps.bus).load({ tenant, run: fromRun }).catch(unlessErased);
    return resultOf(journal?.state);
  }

  /** From the journal, since a run can be saved before its trace has arrived. */
  async #completedRun(ref: RunRef): Promise<RunState> {
    const journal = await new Journals(this.#deps.bus).load(ref);
    if (!journal) throw noSuchRun(ref.run);
    const trace = traceOf(journal.state);
    if (trace.status === "completed") return journal.state;
    const code = trace.endedAt === undefined ? "not_finished" : "invalid_request";
    throw new RefusedError(
      code,
      `Only a completed run can be saved, and the status of ${ref.run} is ${trace.status}.`,
    );
  }
}
