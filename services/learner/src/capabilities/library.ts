import {
  type Capability,
  type CapabilityChange,
  type CapabilityView,
  noSuchRun,
  RefusedError,
  type RunRef,
  type Trace,
} from "@reprise/contracts";
import { Journals } from "@reprise/journal";
import type { ServiceContext } from "@reprise/platform/context";
import { traceOf } from "@reprise/run";
import { sameJson } from "@reprise/util/json";
import { lookUp } from "@reprise/util/tool-names";
import { within } from "@reprise/util/waiting";
import { cleanIntent, lessonOfRun } from "../history/lessons.ts";
import type { Memories } from "../memory/memories.ts";
import type { ProgramReader } from "../programs/program-reader.ts";
import type { Curator } from "./curator.ts";
import { define } from "./definition.ts";
import { repeatErasure } from "./erasure.ts";
import { activated, digestsIn, missingPart, type Surroundings } from "./health.ts";
import { isNameTaken } from "./naming.ts";
import { recordOf } from "./record.ts";
import { CAPABILITIES_MAX, type ShelfView } from "./shelf.ts";
import { statisticsOf } from "./statistics.ts";

/** Definitions are on the log, so they are given without their latest statistics rather than not at all. */
const STATISTICS_WAIT_MS = 15_000;

interface Parts {
  readonly context: ServiceContext;
  readonly curator: Curator;
  readonly memories: Memories;
  readonly reader: ProgramReader;
  readonly shelf: ShelfView;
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

function changed(current: Capability, change: CapabilityChange, surroundings: Surroundings): Capability {
  const { name = current.name, status } = change;
  const others = surroundings.capabilities.filter((each) => each !== current);
  let next = { ...current, name, intent: cleanIntent(change.intent) || current.intent };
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
  const missing = missingPart(next, surroundings);
  if (missing !== undefined)
    throw new RefusedError("invalid_request", `${name} cannot be enabled. ${missing}`);
  return activated(next, surroundings, Date.now());
}

/** What people and agents do with capabilities. */
export class Library {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async list(tenant: string): Promise<CapabilityView[]> {
    const { curator, memories, shelf, context } = this.#parts;
    const curated = await within(curator.curate(tenant), STATISTICS_WAIT_MS).catch(() => undefined);
    const memory = curated ?? (await memories.stale(tenant));
    const { halfLifeDays } = context.config.learning.promotion;
    const latest = await shelf.latest(tenant);
    return latest.capabilities
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
      .map((capability) => {
        const runs = recordOf(memory, capability, latest);
        return { ...capability, statistics: statisticsOf(runs, Date.now(), halfLifeDays) };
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
    const { context, reader, shelf } = this.#parts;
    const trace = await this.#completedTrace(ref);
    const general = await reader.generalise(trace);
    if (general.kind === "unfit") {
      throw new RefusedError("invalid_program", `Run ${ref.run} cannot be saved: ${general.reason}.`);
    }
    const { episode } = lessonOfRun({ ...trace, intent: wanted.intent ?? trace.intent }, general);
    const draft = { ...general, name: wanted.name, fingerprints: [general.fingerprint], example: episode };
    const catalogue = await context.control.catalogue.latest(ref.tenant);
    let name = "";
    await shelf.update(ref.tenant, ({ capabilities }) => {
      const capability = define(draft, catalogue, capabilities, Date.now());
      const same = capabilities.find(
        (each) => isSameWork(each, capability) && each.name === (wanted.name ?? each.name),
      );
      name = (same ?? capability).name;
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
    await repeatErasure(context, ref);
    return this.show(ref.tenant, name);
  }

  async change(tenant: string, name: string, change: CapabilityChange): Promise<CapabilityView> {
    const { context, shelf } = this.#parts;
    const digests = digestsIn(await context.control.catalogue.latest(tenant));
    let formerName = name;
    await shelf.update(tenant, ({ capabilities }) => {
      const current = named(capabilities, name);
      formerName = current.name;
      const next = changed(current, change, { digests, capabilities });
      return { type: "capability.defined", capability: { ...next, version: current.version + 1 } };
    });
    // In this order, a crash in between leaves two names rather than none.
    const newName = change.name ?? formerName;
    if (newName !== formerName)
      await shelf.update(tenant, () => ({ type: "capability.removed", name: formerName }));
    return this.show(tenant, newName);
  }

  async remove(tenant: string, name: string): Promise<void> {
    await this.#parts.shelf.update(tenant, ({ capabilities }) => ({
      type: "capability.removed",
      name: named(capabilities, name).name,
      at: Date.now(),
    }));
  }

  /** From the journal, since a run can be saved before its trace has arrived. */
  async #completedTrace(ref: RunRef): Promise<Trace> {
    const journal = await new Journals(this.#parts.context.bus).load(ref);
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
