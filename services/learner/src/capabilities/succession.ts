// Which version of a capability is the current one.
import type { Capability } from "@reprise/contracts";
import { asVersionOf, withCallees } from "@reprise/control";

/** `version` in the place of `current`. A disabled capability stays so, and a pin moves with it. */
export function inPlaceOf(current: Capability, version: Capability, now: number): Capability {
  return {
    ...asVersionOf(current, version),
    pinned: current.pinned,
    heldBack: undefined,
    status: current.status === "disabled" ? "disabled" : "active",
    problem: undefined,
    degradedBy: undefined,
    check: undefined,
    ...(version.check?.outcome === "broken" && { awaitsCheck: true }),
    statusAt: now,
  };
}

/** With the tools of the current versions of those that it calls, or nothing if it has them already. */
export function followingCallees(caller: Capability, all: readonly Capability[]): Capability | undefined {
  if (!caller.ownTools) return undefined;
  const reached = withCallees(caller, all);
  if (reached.some(({ isOpen }) => isOpen)) return undefined;
  const tools = new Set(reached.flatMap((each) => each.ownTools ?? each.tools));
  if (tools.symmetricDifference(new Set(caller.tools)).size === 0) return undefined;
  const digestOf = (id: string): string =>
    reached.find((each) => id in each.toolDigests)?.toolDigests[id] ?? "";
  const toolDigests = Object.fromEntries([...tools].map((id) => [id, digestOf(id)]));
  return { ...caller, tools: [...tools], toolDigests };
}

/** The latest earlier one that has been current. `versions` are oldest first. */
export function previousVersion(
  current: Capability,
  versions: readonly Capability[],
): Capability | undefined {
  return versions.findLast(({ version, heldBack }) => version < current.version && heldBack === undefined);
}

/** What takes over when the current version is erased. Unless it is known to do the same, it waits for a person. */
export function successorOf(
  erased: Capability,
  remaining: readonly Capability[],
  now: number,
): Capability | undefined {
  const version = previousVersion(erased, remaining) ?? remaining.at(-1);
  if (!version) return undefined;
  const successor = { ...inPlaceOf(erased, version, now), pinned: undefined };
  if (erased.agreesWith === version.version && !erased.pinned) return successor;
  const problem = `Version ${erased.version} was current, and has been removed with its run.`;
  return { ...successor, status: "disabled", problem };
}
