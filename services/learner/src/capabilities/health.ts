import { type Capability, type CapabilityCheck, problemOfCheck } from "@reprise/contracts";
import { type Catalogue, changedTools, digestsIn, downServerOf, type Surroundings } from "@reprise/control";
import type { CountedRun } from "./statistics.ts";

const RECENT_RUNS = 5;
const FAILURES_TO_DEGRADE = 3;
const SUCCESSES_TO_RECOVER = 3;

export interface AvailableDependencies {
  /** Of each tool in the catalogue. */
  readonly digests: ReadonlyMap<string, string>;
  readonly capabilities: readonly Capability[];
}

/** Active from now on, with its tools accepted as they are. */
export function activated(
  capability: Capability,
  { digests }: AvailableDependencies,
  now: number,
): Capability {
  const toolDigests = Object.fromEntries(capability.tools.map((id) => [id, digests.get(id) ?? ""]));
  return {
    ...capability,
    status: "active",
    problem: undefined,
    degradedBy: undefined,
    check: undefined,
    awaitsCheck: undefined,
    toolDigests,
    statusAt: now,
  };
}

export function missingPart(
  { tools, uses }: Capability,
  { digests, capabilities }: AvailableDependencies,
): string | undefined {
  const tool = tools.find((id) => !digests.has(id));
  if (tool !== undefined) return `The tool ${tool} is gone.`;
  const used = uses.find(
    (name) => !capabilities.some((each) => each.name === name && each.status !== "disabled"),
  );
  return used === undefined ? undefined : `The capability ${used}, which it calls, is gone or disabled.`;
}

/**
 * The capability with the status that its runs and the presence of its tools now call for, or nothing if it already has
 * it. `runs` are oldest first. What a changed tool means for it is for a check to say.
 */
export function reassess(
  capability: Capability,
  runs: readonly CountedRun[],
  { catalogue, capabilities }: Surroundings,
  now: number,
): Capability | undefined {
  const { status, statusAt, degradedBy, check } = capability;
  if (status === "disabled") return undefined;
  const recent = runs.filter(({ at }) => at >= statusAt).slice(-RECENT_RUNS);
  const available = { digests: digestsIn(catalogue), capabilities };
  const missing = missingPart(capability, available);
  // A server that is down may not have listed its tools yet.
  if (missing !== undefined && downServerOf(capability, catalogue) !== undefined) return undefined;

  if (status === "degraded") {
    if (missing !== undefined) return undefined;
    const latest = recent.slice(-SUCCESSES_TO_RECOVER).filter(({ success }) => success);
    const isBack = degradedBy === "tools" && !check && changedTools(capability, catalogue).length === 0;
    return latest.length === SUCCESSES_TO_RECOVER || isBack
      ? activated(capability, available, now)
      : undefined;
  }
  const degraded = { ...capability, status: "degraded", statusAt: now } as const;
  if (missing !== undefined) return { ...degraded, degradedBy: "tools", problem: missing, check: undefined };
  const failures = recent.filter(({ success }) => !success).length;
  if (failures < FAILURES_TO_DEGRADE) return undefined;
  return {
    ...degraded,
    degradedBy: "failures",
    problem: `It failed in ${failures} of its last ${recent.length} runs.`,
  };
}

/** A check ends a degradation only if it has tried what went wrong. */
function mends({ verified, basis }: CapabilityCheck, capability: Capability, catalogue: Catalogue): boolean {
  if (verified === "nothing") return false;
  if (verified === "run" || capability.degradedBy === "tools") return true;
  const isUndone = basis !== capability.check?.basis && changedTools(capability, catalogue).length === 0;
  return capability.degradedBy === "preview" && (verified === "preview" || isUndone);
}

/** The capability with its check, and with the status that this calls for. */
export function afterCheck(
  checked: Capability,
  check: CapabilityCheck,
  { catalogue, capabilities }: Surroundings,
): Capability {
  const capability = { ...checked, awaitsCheck: undefined };
  const { status, statusAt } = capability;
  const available = { digests: digestsIn(catalogue), capabilities };
  if (status === "disabled") return { ...capability, check };
  if (check.outcome === "broken") {
    const degradedBy = check.verified === "nothing" ? "tools" : "preview";
    const problem = problemOfCheck(check);
    return { ...capability, status: "degraded", degradedBy, problem, check, statusAt: check.at };
  }
  if (missingPart(capability, available) !== undefined) return { ...capability, check };
  // Its recent failures still count.
  if (status === "active") return { ...activated(capability, available, statusAt), check };
  return {
    ...(mends(check, capability, catalogue) ? activated(capability, available, check.at) : capability),
    check,
  };
}
