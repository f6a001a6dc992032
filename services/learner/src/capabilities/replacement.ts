// Whether one version can stand in for another without its callers noticing.
import type { Capability, CapabilityParameter } from "@reprise/contracts";
import { type Surroundings, withCallees } from "@reprise/control";
import { sameJson } from "@reprise/util/json";

const isRequired = (it: CapabilityParameter): boolean => it.default === undefined && !it.optional;

function accepts(type: string, formerType: string): boolean {
  const types = type.split(" | ");
  return formerType
    .split(" | ")
    .every((one) =>
      types.some((it) => it === one || it === "unknown" || (it === "unknown[]" && one.endsWith("[]"))),
    );
}

/** Why a call that `current` accepts could be refused by `next`. */
export function parameterBreak(current: Capability, next: Capability): string | undefined {
  for (const { name, type } of current.parameters) {
    const kept = next.parameters.find((each) => each.name === name);
    if (!kept) return `it has no parameter "${name}"`;
    if (!accepts(kept.type, type)) return `its parameter "${name}" takes ${kept.type}, not ${type}`;
  }
  const needed = next.parameters.find(
    (it) => isRequired(it) && !current.parameters.some((each) => each.name === it.name && isRequired(each)),
  );
  return needed && `it needs a value for "${needed.name}"`;
}

export function defaultChange(current: Capability, next: Capability): string | undefined {
  const changed = current.parameters.find(({ name, default: value }) => {
    return !sameJson(value, next.parameters.find((each) => each.name === name)?.default);
  });
  return changed && `its parameter "${changed.name}" has another default`;
}

export function callsItself(capability: Capability, all: readonly Capability[]): boolean {
  return withCallees(capability, all).some(({ uses }) => uses.includes(capability.name));
}

/** A tool that has gone counts as a write. */
export function writeChange(current: Capability, next: Capability, known: Surroundings): string | undefined {
  const reach = (one: Capability): Capability[] => withCallees(one, known.capabilities);
  if ([...reach(current), ...reach(next)].some(({ isOpen }) => isOpen))
    return "the code does not name every tool that it may call";
  const tools = known.catalogue.flatMap((server) => server.tools);
  const reads = new Set(tools.filter(({ effect }) => effect === "read").map(({ id }) => id));
  const writesOf = (one: Capability): Set<string> =>
    new Set(reach(one).flatMap((each) => each.tools)).difference(reads);
  const [before, after] = [writesOf(current), writesOf(next)];
  const [added] = after.difference(before);
  if (added !== undefined) return `it also calls ${added}, which is not a read`;
  const [dropped] = before.difference(after);
  return dropped && `it no longer calls ${dropped}`;
}
