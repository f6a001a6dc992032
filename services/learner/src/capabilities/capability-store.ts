import type { Bus, Streams } from "@reprise/bus";
import { type Capability, type CapabilityEvent, controlTopics, type RunRef } from "@reprise/contracts";
import { ControlView, type Deletions } from "@reprise/control";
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

/** The learner's own fold of `control.capabilities`, through which it writes that topic. */
export class CapabilityStore extends ControlView<CapabilityEvent, CapabilityState> {
  readonly #streams: Streams;

  constructor({ bus, deletions }: { bus: Pick<Bus, "streams">; deletions: Deletions }) {
    const initial = { capabilities: [], suppressedAt: new Map(), deletedAt: new Map() };
    super(bus.streams, controlTopics.capabilities, { initial, evolve }, deletions.isDeleted);
    this.#streams = bus.streams;
  }

  /** A capability holds its run's intent, code and values, so it is erased with the run, and every version of it. */
  async eraseRun({ tenant, run }: RunRef): Promise<void> {
    const { capabilities } = await this.latest(tenant);
    for (const { name } of capabilities.filter(({ fromRun }) => fromRun === run)) {
      // Without a time, so that other runs of the same program can promote it again.
      await this.update(tenant, () => ({ type: "capability.removed", name }));
    }
    const subject = { topic: controlTopics.capabilities.topic, tenant };
    // The last message stays, since the next append must name it.
    const before = (await this.#streams.last(subject))?.sequence ?? 0;
    const isOfRun = (payload: string): boolean => {
      const { event } = storedEvent.parse(JSON.parse(payload));
      return event.type === "capability.defined" && event.capability.fromRun === run;
    };
    await this.#streams.remove(subject, { before, where: isOfRun });
  }
}
