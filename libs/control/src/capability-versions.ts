import { type Capability, type CapabilityEvent, hasSameOrigin, lineageOf } from "@reprise/contracts";

export interface CapabilityVersions {
  /** The current version of each. */
  readonly capabilities: readonly Capability[];
  /** Each as it was last stored, and so perhaps under a former name. */
  readonly otherVersions: readonly Capability[];
}

export const NO_VERSIONS: CapabilityVersions = { capabilities: [], otherVersions: [] };

const isVersionOf = (next: Capability, each: Capability): boolean => lineageOf(each) === next.lineage;

function madeCurrent(event: CapabilityEvent): readonly Capability[] {
  if (event.type === "capability.defined") return [event.capability];
  return event.type === "capabilities.added" ? event.current : [];
}

export function evolveCapabilities(
  all: readonly Capability[],
  event: CapabilityEvent,
): readonly Capability[] {
  if (event.type === "capability.removed") return all.filter(({ name }) => name !== event.name);
  if (event.type === "capability.erased") return all.filter((each) => !hasSameOrigin(each, event));
  return madeCurrent(event).reduce(
    (rest, next) => [...rest.filter((each) => each.name !== next.name && !isVersionOf(next, each)), next],
    all,
  );
}

function evolveOthers(state: CapabilityVersions, event: CapabilityEvent): readonly Capability[] {
  const { capabilities, otherVersions } = state;
  if (event.type === "capability.erased") return otherVersions.filter((each) => !hasSameOrigin(each, event));
  if (event.type === "capability.removed") {
    const deleted = event.at === undefined ? undefined : capabilities.find(({ name }) => name === event.name);
    return deleted ? otherVersions.filter((each) => lineageOf(each) !== lineageOf(deleted)) : otherVersions;
  }
  const current = madeCurrent(event);
  const displaced = capabilities.filter((each) => current.some((next) => isVersionOf(next, each)));
  const kept = event.type === "capabilities.added" ? event.kept : [];
  return [...otherVersions, ...displaced, ...kept].filter(
    (each) => !current.some((next) => hasSameOrigin(each, next)),
  );
}

export function evolveVersions(state: CapabilityVersions, event: CapabilityEvent): CapabilityVersions {
  return {
    capabilities: evolveCapabilities(state.capabilities, event),
    otherVersions: evolveOthers(state, event),
  };
}

/** `version` with what belongs to the capability as a whole, and not to one version, taken from `current`. */
export function asVersionOf(current: Capability, version: Capability): Capability {
  const { name, formerNames, cache } = current;
  return { ...version, lineage: lineageOf(current), name, formerNames, cache, pinned: undefined };
}

/** Oldest first, and with `current` itself. */
export function versionsOf(
  current: Capability,
  { otherVersions }: Pick<CapabilityVersions, "otherVersions">,
): Capability[] {
  const lineage = lineageOf(current);
  const others = otherVersions.filter((each) => lineageOf(each) === lineage);
  return [current, ...others.map((each) => asVersionOf(current, each))].sort((a, b) => a.version - b.version);
}
