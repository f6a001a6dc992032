// When a capability needs a check. The learner asks for checks and the executor makes them, so both go by this.
import { hash } from "node:crypto";
import type { Capability } from "@reprise/contracts";
import { pathOfTool } from "@reprise/util/tool-names";
import type { Catalogue } from "./control.ts";

/** What a capability can call. */
export interface Surroundings {
  readonly catalogue: Catalogue;
  readonly capabilities: readonly Capability[];
}

/** A control view gives the same object until it changes. */
const digests = new WeakMap<Catalogue, ReadonlyMap<string, string>>();

/** By the id of each tool. */
export function digestsIn(catalogue: Catalogue): ReadonlyMap<string, string> {
  const known =
    digests.get(catalogue) ??
    new Map(catalogue.flatMap(({ tools }) => tools).map(({ id, digest }) => [id, digest]));
  digests.set(catalogue, known);
  return known;
}

/** The capability, and then all that it calls, directly or not. */
export function withCallees(capability: Capability, all: readonly Capability[]): Capability[] {
  // A Set's iteration also visits what is added on the way.
  const reached = new Set([capability]);
  for (const { uses } of reached) {
    for (const used of uses) {
      const callee = all.find(({ name }) => name === used);
      if (callee && callee.name !== capability.name) reached.add(callee);
    }
  }
  return [...reached];
}

export function brokenCallee(capability: Capability, all: readonly Capability[]): Capability | undefined {
  const [, ...callees] = withCallees(capability, all);
  return callees.find(({ status, check }) => status === "degraded" && check?.outcome === "broken");
}

/** Policy is a part of it, since it decides which reads a preview makes. */
export function basisOfCheck(capability: Capability, { catalogue, capabilities }: Surroundings): string {
  const listed = catalogue.flatMap(({ tools }) => tools);
  const parts = withCallees(capability, capabilities).map(({ code, parameters, tools, status }) => [
    status === "disabled",
    code,
    parameters,
    tools.map((wanted) => {
      const { digest, effect, verdict } = listed.find(({ id }) => id === wanted) ?? {};
      return [digest, effect, verdict];
    }),
  ]);
  return hash("sha256", JSON.stringify([parts, brokenCallee(capability, capabilities)?.name]), "base64url");
}

/** Those whose definitions are not what they were when it last proved to work. */
export function changedTools({ toolDigests }: Capability, catalogue: Catalogue): string[] {
  return Object.keys(toolDigests).filter((id) => digestsIn(catalogue).get(id) !== toolDigests[id]);
}

export function downServerOf({ tools }: Capability, catalogue: Catalogue): string | undefined {
  const needed = new Set(tools.map((id) => pathOfTool(id)[0]));
  return catalogue.find(({ name, status }) => status === "down" && needed.has(name))?.name;
}

/** A tool that is not listed leaves nothing to check: either it is gone, or its server has yet to say. */
export function isCheckDue(capability: Capability, surroundings: Surroundings): boolean {
  const { status, statusAt, check, awaitsCheck, tools } = capability;
  const { catalogue, capabilities } = surroundings;
  if (status === "disabled" || !tools.every((id) => digestsIn(catalogue).has(id))) return false;
  const hasChanged = changedTools(capability, catalogue).length > 0;
  if (!check) {
    // A change of version sets the status too.
    const hasNewerCallee = withCallees(capability, capabilities).some((each) => each.statusAt > statusAt);
    return hasChanged || hasNewerCallee || !!awaitsCheck;
  }
  if (hasChanged && status === "active") return true;
  if (check.awaitsServer && downServerOf(capability, catalogue) === undefined) return true;
  return check.basis !== basisOfCheck(capability, surroundings);
}
