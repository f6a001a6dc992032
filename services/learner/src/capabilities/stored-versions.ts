// What the log still holds of capabilities, for erasing it.
import { type Capability, controlTopics, originOf } from "@reprise/contracts";
import { parseJson } from "@reprise/util/json";
import { z } from "zod";

const storedEvent = z.object({ event: controlTopics.capabilities.event });

interface StoredVersions {
  /** Each as it was last stored. */
  readonly versions: readonly Capability[];
  /** The origins of those that are marked as erased. */
  readonly erased: ReadonlySet<string>;
  /** The payloads that are only about erased versions. */
  readonly deadRemovals: ReadonlySet<string>;
  readonly deadDefinitions: ReadonlySet<string>;
}

export function storedVersions(payloads: readonly string[]): StoredVersions {
  const byOrigin = new Map<string, Capability>();
  const byName = new Map<string, Capability>();
  const erased = new Set<string>();
  const removals = new Map<string, Capability[]>();
  const definitions = new Map<string, Capability[]>();
  for (const payload of payloads) {
    const { event } = storedEvent.parse(parseJson(payload));
    if (event.type === "capability.erased") erased.add(originOf(event));
    else if (event.type === "capability.removed") {
      const removed = byName.get(event.name);
      if (removed) removals.set(payload, [removed]);
    } else {
      const { current, kept } =
        event.type === "capability.defined" ? { current: [event.capability], kept: [] } : event;
      for (const each of current) byName.set(each.name, each);
      for (const each of [...current, ...kept]) byOrigin.set(originOf(each), each);
      definitions.set(payload, [...current, ...kept]);
    }
  }
  const dead = (all: Map<string, Capability[]>): Set<string> =>
    new Set(all.keys().filter((payload) => all.get(payload)?.every((each) => erased.has(originOf(each)))));
  return {
    versions: [...byOrigin.values()],
    erased,
    deadRemovals: dead(removals),
    deadDefinitions: dead(definitions),
  };
}
