import type { Capability } from "@reprise/contracts";
import type { Catalogue } from "@reprise/control";
import type { CountedRun } from "./statistics.ts";

const RECENT_RUNS = 5;
const FAILURES_TO_DEGRADE = 3;
const SUCCESSES_TO_RECOVER = 3;

export interface AvailableDependencies {
  /** Of each tool in the catalogue. */
  readonly digests: ReadonlyMap<string, string>;
  readonly capabilities: readonly Capability[];
}

export function digestsIn(catalogue: Catalogue): Map<string, string> {
  return new Map(catalogue.flatMap(({ tools }) => tools.map(({ id, digest }) => [id, digest] as const)));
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

function changedPart({ toolDigests }: Capability, { digests }: AvailableDependencies): string | undefined {
  const changed = Object.entries(toolDigests).find(([id, digest]) => digests.get(id) !== digest);
  return changed && `The tool ${changed[0]} has changed.`;
}

/** The capability with the status that it now deserves, or nothing if it already has it. `runs` are oldest first. */
export function reassess(
  capability: Capability,
  runs: readonly CountedRun[],
  available: AvailableDependencies,
  now: number,
): Capability | undefined {
  const { status, statusAt, degradedBy } = capability;
  if (status === "disabled") return undefined;
  const recent = runs.filter(({ at }) => at >= statusAt).slice(-RECENT_RUNS);
  const missing = missingPart(capability, available);
  const problem = missing ?? changedPart(capability, available);

  if (status === "degraded") {
    const latest = recent.slice(-SUCCESSES_TO_RECOVER).filter(({ success }) => success);
    const hasProvedItself = latest.length === SUCCESSES_TO_RECOVER && missing === undefined;
    const isCauseGone = degradedBy === "tools" && problem === undefined;
    return hasProvedItself || isCauseGone ? activated(capability, available, now) : undefined;
  }
  const degraded = { ...capability, status: "degraded", statusAt: now } as const;
  if (problem !== undefined) return { ...degraded, degradedBy: "tools", problem };
  const failures = recent.filter(({ success }) => !success).length;
  if (failures < FAILURES_TO_DEGRADE) return undefined;
  return {
    ...degraded,
    degradedBy: "failures",
    problem: `It failed in ${failures} of its last ${recent.length} runs.`,
  };
}
