import type { Bus, Streams } from "@reprise/bus";
import {
  type Capability,
  type CapabilityEvent,
  controlTopics,
  hasSameOrigin,
  lineageOf,
  originOf,
  type RunRef,
} from "@reprise/contracts";
import {
  type CapabilityVersions,
  ControlView,
  type Deletions,
  evolveVersions,
  NO_VERSIONS,
  versionsOf,
} from "@reprise/control";
import { canonicalIntent, type Phrasing } from "./phrasing.ts";
import { storedVersions } from "./stored-versions.ts";
import { successorOf } from "./succession.ts";

/** Every service keeps every capability in memory. */
export const CAPABILITIES_MAX = 1000;

/** Of a capability that has had several versions. It outlasts them, so that no number is given twice. */
interface Numbering {
  readonly last: number;
  /** When it got its second version. */
  readonly secondAt: number;
}

export interface CapabilityState extends CapabilityVersions {
  /** By lineage. */
  readonly numbering: ReadonlyMap<string, Numbering>;
  /** When the capability of each program, and of each job, was deleted. Runs up to then cannot promote another. */
  readonly suppressedAt: ReadonlyMap<string, number>;
  /** When a capability of each name was last deleted. */
  readonly deletedAt: ReadonlyMap<string, number>;
}

export const jobOf = (phrasing: Phrasing): string => `job ${canonicalIntent(phrasing)}`;

type Numbered = Pick<Capability, "lineage" | "createdAt"> & { readonly version?: number | undefined };

function numberedIn(event: CapabilityEvent): readonly Numbered[] {
  if (event.type === "capability.defined") return [event.capability];
  if (event.type === "capabilities.added") return [...event.current, ...event.kept];
  return event.type === "capability.erased" ? [event] : [];
}

function evolveNumbering(known: CapabilityState["numbering"], event: CapabilityEvent): typeof known {
  let numbering: Map<string, Numbering> | undefined;
  for (const { lineage, version = 1, createdAt } of numberedIn(event)) {
    if (lineage === undefined || version === 1) continue;
    numbering ??= new Map(known);
    const { last = 1, secondAt = Infinity } = numbering.get(lineage) ?? {};
    numbering.set(lineage, { last: Math.max(last, version), secondAt: Math.min(secondAt, createdAt) });
  }
  return numbering ?? known;
}

export function evolveStore(state: CapabilityState, event: CapabilityEvent): CapabilityState {
  const { capabilities, suppressedAt, deletedAt, numbering } = state;
  const next = { ...state, ...evolveVersions(state, event), numbering: evolveNumbering(numbering, event) };
  if (event.type === "capability.erased")
    return { ...next, suppressedAt: new Map([...suppressedAt, ...Object.entries(event.suppressedAt)]) };
  if (event.type !== "capability.removed" || event.at === undefined) return next;
  const { name, at } = event;
  const deleted = capabilities.filter((each) => each.name === name).flatMap((it) => versionsOf(it, state));
  const ids = deleted.flatMap((each) => [...each.fingerprints, jobOf(each)]);
  return {
    ...next,
    suppressedAt: new Map([...suppressedAt, ...ids.map((id) => [id, at] as const)]),
    deletedAt: new Map(deletedAt).set(name, at),
  };
}

/** The learner's own fold of `control.capabilities`, through which it writes that topic. */
export class CapabilityStore extends ControlView<CapabilityEvent, CapabilityState> {
  readonly #streams: Streams;

  constructor({ bus, deletions }: { bus: Pick<Bus, "streams">; deletions: Deletions }) {
    const initial = { ...NO_VERSIONS, numbering: new Map(), suppressedAt: new Map(), deletedAt: new Map() };
    super(bus.streams, controlTopics.capabilities, { initial, evolve: evolveStore }, deletions.isDeleted);
    this.#streams = bus.streams;
  }

  /** A version holds its run's intent, code and values, so it is erased with the run. */
  async eraseRun({ tenant, run }: RunRef): Promise<void> {
    await this.#erase(tenant, ({ fromRun, inheritsFrom = [] }) => [fromRun, ...inheritsFrom].includes(run));
  }

  /** Only new runs can promote its program again. */
  async deleteVersion(tenant: string, version: Capability): Promise<void> {
    await this.#erase(tenant, (each) => hasSameOrigin(each, version), Date.now());
  }

  /** Erases those that go with an expired run, and what is left of old ones that were deleted. Says if there were any. */
  expire(tenant: string, before: number): Promise<boolean> {
    return this.#erase(tenant, (capability, isDeleted) => {
      const { retainedFrom = isDeleted ? capability.createdAt : Infinity } = capability;
      return retainedFrom < before;
    });
  }

  async #erase(
    tenant: string,
    isChosen: (version: Capability, isDeleted: boolean) => boolean,
    suppressAt?: number,
  ): Promise<boolean> {
    const subject = { topic: controlTopics.capabilities.topic, tenant };
    const read = async (): Promise<ReturnType<typeof storedVersions>> =>
      storedVersions((await this.#streams.read(subject)).map(({ payload }) => payload));
    const stored = await read();
    const live = new Set((await this.latest(tenant)).capabilities.map(lineageOf));
    const chosen = stored.versions.filter((each) => isChosen(each, !live.has(lineageOf(each))));
    // A deleted capability goes whole: the record of its deletion goes too, and the rest would come back.
    const deleted = new Set(chosen.map(lineageOf)).difference(live);
    const doomed = stored.versions.filter(
      (each) => (chosen.includes(each) || deleted.has(lineageOf(each))) && !stored.erased.has(originOf(each)),
    );
    for (const version of doomed) await this.#markErased(tenant, version, doomed, suppressAt);

    const { deadRemovals, deadDefinitions } = doomed.length > 0 ? await read() : stored;
    // The removals first, since only a definition leads a second try to them.
    for (const dead of [deadRemovals, deadDefinitions])
      if (dead.size > 0) await this.#streams.remove(subject, { where: (payload) => dead.has(payload) });
    return doomed.length + deadDefinitions.size > 0;
  }

  async #markErased(
    tenant: string,
    erased: Capability,
    doomed: readonly Capability[],
    suppressAt: number | undefined,
  ): Promise<void> {
    const { fromRun, createdAt, fingerprints, lineage, version } = erased;
    let isMarked = false;
    // A current version first gives way to its successor, if it has one.
    while (!isMarked) {
      await this.update(tenant, (state) => {
        const current = state.capabilities.find((each) => hasSameOrigin(each, erased));
        const remaining = (current ? versionsOf(current, state) : []).filter(
          (each) => !doomed.some((other) => hasSameOrigin(each, other)),
        );
        const capability = current && successorOf(current, remaining, Date.now());
        isMarked = !capability;
        if (capability) return { type: "capability.defined", capability };
        const suppressed = fingerprints.flatMap((id) => {
          const at = suppressAt ?? state.suppressedAt.get(id);
          return at === undefined ? [] : [[id, at] as const];
        });
        const suppressedAt = Object.fromEntries(suppressed);
        return { type: "capability.erased", fromRun, createdAt, lineage, version, suppressedAt };
      });
    }
  }
}
