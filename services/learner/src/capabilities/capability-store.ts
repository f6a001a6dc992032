import type { Bus, Streams } from "@reprise/bus";
import {
  type Capability,
  type CapabilityEvent,
  controlTopics,
  hasSameOrigin,
  type RunRef,
} from "@reprise/contracts";
import { ControlView, type Deletions } from "@reprise/control";
import { parseJson } from "@reprise/util/json";
import { z } from "zod";
import { canonicalIntent, type Phrasing } from "./phrasing.ts";

/** Every service keeps every capability in memory. */
export const CAPABILITIES_MAX = 1000;

export interface CapabilityState {
  readonly capabilities: readonly Capability[];
  /** When the capability of each program, and of each job, was deleted. Runs up to then cannot promote another. */
  readonly suppressedAt: ReadonlyMap<string, number>;
  /** When a capability of each name was last deleted. */
  readonly deletedAt: ReadonlyMap<string, number>;
}

export const jobOf = (phrasing: Phrasing): string => `job ${canonicalIntent(phrasing)}`;

function evolve(state: CapabilityState, event: CapabilityEvent): CapabilityState {
  const { capabilities, suppressedAt, deletedAt } = state;
  if (event.type === "capability.erased") {
    return {
      ...state,
      capabilities: capabilities.filter((each) => !hasSameOrigin(each, event)),
      suppressedAt: new Map([...suppressedAt, ...Object.entries(event.suppressedAt)]),
    };
  }
  const name = event.type === "capability.defined" ? event.capability.name : event.name;
  const others = capabilities.filter((each) => each.name !== name);
  if (event.type === "capability.defined") return { ...state, capabilities: [...others, event.capability] };
  const { at } = event;
  if (at === undefined) return { ...state, capabilities: others };
  const deleted = capabilities.find((each) => each.name === name);
  const ids = deleted ? [...deleted.fingerprints, jobOf(deleted)] : [];
  return {
    capabilities: others,
    suppressedAt: new Map([...suppressedAt, ...ids.map((id) => [id, at] as const)]),
    deletedAt: new Map(deletedAt).set(name, at),
  };
}

const storedEvent = z.object({ event: controlTopics.capabilities.event });

/** One capability through all its versions and names. */
interface StoredCapability {
  last: Capability;
  readonly payloads: string[];
}

function storedCapabilities(payloads: readonly string[]): StoredCapability[] {
  const byOrigin = new Map<string, StoredCapability>();
  const byName = new Map<string, StoredCapability>();
  for (const payload of payloads) {
    const { event } = storedEvent.parse(parseJson(payload));
    if (event.type === "capability.removed") byName.get(event.name)?.payloads.push(payload);
    if (event.type !== "capability.defined") continue;
    const { capability } = event;
    const origin = `${capability.fromRun} ${capability.createdAt}`;
    const stored = byOrigin.get(origin) ?? { last: capability, payloads: [] };
    stored.last = capability;
    stored.payloads.push(payload);
    byOrigin.set(origin, stored);
    byName.set(capability.name, stored);
  }
  return [...byOrigin.values()];
}

/** The learner's own fold of `control.capabilities`, through which it writes that topic. */
export class CapabilityStore extends ControlView<CapabilityEvent, CapabilityState> {
  readonly #streams: Streams;

  constructor({ bus, deletions }: { bus: Pick<Bus, "streams">; deletions: Deletions }) {
    const initial = { capabilities: [], suppressedAt: new Map(), deletedAt: new Map() };
    super(bus.streams, controlTopics.capabilities, { initial, evolve }, deletions.isDeleted);
    this.#streams = bus.streams;
  }

  /** A capability holds its run's intent, code and values, so it is erased with the run. */
  async eraseRun({ tenant, run }: RunRef): Promise<void> {
    await this.#erase(tenant, ({ fromRun }) => fromRun === run);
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
    isChosen: (last: Capability, isDeleted: boolean) => boolean,
  ): Promise<boolean> {
    const subject = { topic: controlTopics.capabilities.topic, tenant };
    const messages = await this.#streams.read(subject);
    const { capabilities, suppressedAt } = await this.latest(tenant);
    const chosen = storedCapabilities(messages.map(({ payload }) => payload)).filter(({ last }) =>
      isChosen(last, !capabilities.some((each) => hasSameOrigin(each, last))),
    );
    for (const { last, payloads } of chosen) {
      const { fromRun, createdAt, fingerprints } = last;
      const suppressed = Object.fromEntries([...suppressedAt].filter(([id]) => fingerprints.includes(id)));
      await this.update(tenant, () => ({
        type: "capability.erased",
        fromRun,
        createdAt,
        suppressedAt: suppressed,
      }));
      // The removals first, since only a definition leads a second try to them.
      const isDefinition = (payload: string): boolean => {
        const { event } = storedEvent.parse(parseJson(payload));
        return event.type === "capability.defined" && hasSameOrigin(event.capability, last);
      };
      const removals = new Set(payloads.filter((payload) => !isDefinition(payload)));
      if (removals.size > 0)
        await this.#streams.remove(subject, { where: (payload) => removals.has(payload) });
      await this.#streams.remove(subject, { where: isDefinition });
    }
    return chosen.length > 0;
  }
}
