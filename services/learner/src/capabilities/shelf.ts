import type { Streams } from "@reprise/bus";
import { type Capability, type CapabilityEvent, controlTopics } from "@reprise/contracts";
import { ControlView, type IsDeleted } from "@reprise/control";
import { gistOf, type Phrasing } from "./phrasing.ts";

/** Every service keeps every capability in memory. */
export const CAPABILITIES_MAX = 1000;

export interface Shelf {
  readonly capabilities: readonly Capability[];
  /** When the capability of each program, and of each job, was deleted. Runs up to then cannot promote another. */
  readonly forgottenAt: ReadonlyMap<string, number>;
  /** When a capability of each name was last deleted. */
  readonly deletedAt: ReadonlyMap<string, number>;
}

export type ShelfView = ControlView<CapabilityEvent, Shelf>;

export const jobOf = (phrasing: Phrasing): string => `job ${gistOf(phrasing)}`;

function evolve(shelf: Shelf, event: CapabilityEvent): Shelf {
  const { capabilities, forgottenAt, deletedAt } = shelf;
  const name = event.type === "capability.defined" ? event.capability.name : event.name;
  const others = capabilities.filter((each) => each.name !== name);
  if (event.type === "capability.defined") return { ...shelf, capabilities: [...others, event.capability] };
  const { at } = event;
  if (at === undefined) return { ...shelf, capabilities: others };
  const deleted = capabilities.find((each) => each.name === name);
  const ids = deleted ? [...deleted.fingerprints, jobOf(deleted)] : [];
  return {
    capabilities: others,
    forgottenAt: new Map([...forgottenAt, ...ids.map((id) => [id, at] as const)]),
    deletedAt: new Map(deletedAt).set(name, at),
  };
}

/** The learner's own fold of `control.capabilities`, through which it writes that topic. */
export function shelfView(streams: Streams, isDeleted: IsDeleted): ShelfView {
  const initial = { capabilities: [], forgottenAt: new Map(), deletedAt: new Map() };
  return new ControlView<CapabilityEvent, Shelf>(
    streams,
    controlTopics.capabilities,
    { initial, evolve },
    isDeleted,
  );
}
