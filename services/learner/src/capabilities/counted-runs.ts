import { type Capability, defaultsOf, lineageOf } from "@reprise/contracts";
import { digestsOfInputs } from "../episodes/attempts.ts";
import type { Attempt, CapabilityAttempt, Episode } from "../episodes/episode.ts";
import type { TenantView } from "../projection/tenant-view.ts";
import type { CapabilityState } from "./capability-store.ts";
import type { CountedRun } from "./statistics.ts";

type Timed = Attempt & Pick<CapabilityAttempt, "at" | "durationMs" | "version">;

/** For an episode that was stored without attempts. */
function wholeRun({ wasStopped, at, durationMs }: Episode, success: boolean): Timed {
  const outcome = success ? "worked" : "failed";
  return { outcome: wasStopped ? "excused" : outcome, inputs: [], at, durationMs };
}

function callsIn(run: Episode, name: string): readonly Timed[] {
  const calls = run.capabilityAttempts?.filter((call) => call.name === name);
  return calls ?? [wholeRun(run, !run.failedCapabilities?.includes(name))];
}

/** For each run, oldest first: its calls of this version under any of its names, and its use of the same program. */
function attemptsByRun(view: TenantView, capability: Capability, state: CapabilityState): Timed[][] {
  const { name, version, formerNames, createdAt, fingerprints } = capability;
  const secondAt = state.numbering.get(lineageOf(capability))?.secondAt ?? Infinity;
  // While there was only one version, a call was of that one, whatever number an earlier release recorded.
  const isOwn = (call: Timed): boolean => (call.at < secondAt ? 1 : (call.version ?? 1)) === version;
  const calls = [name, ...formerNames].flatMap((each) => {
    // An earlier call was of other code, which had the name and has been deleted.
    const since = Math.max(createdAt, state.deletedAt.get(each) ?? 0);
    return (view.runsOfCapability.get(each) ?? []).flatMap((run) =>
      callsIn(run, each).flatMap((attempt) =>
        attempt.at >= since && isOwn(attempt) ? [{ run, attempt }] : [],
      ),
    );
  });
  const programs = (view.runsOfProgram.get(fingerprints[0] ?? "") ?? []).map((run) => ({
    run,
    attempt: { ...wholeRun(run, run.success), ...run.program?.attempt },
  }));
  const all = [...programs, ...calls].sort((a, b) => a.run.position - b.run.position);
  return [...Map.groupBy(all, ({ run }) => run).values()].map((each) => each.map(({ attempt }) => attempt));
}

/**
 * The runs that say whether a capability's own code works, oldest first. A failure is its caller's, and is left out,
 * if it points to an input that has never worked while the tools answered in a shape that has.
 */
export function countedRunsOf(
  view: TenantView,
  capability: Capability,
  state: CapabilityState,
): CountedRun[] {
  const inputs = new Set(digestsOfInputs(defaultsOf(capability.parameters)));
  const shapes = new Set<string | undefined>([undefined]);
  const isOwnFailure = (attempt: Attempt): boolean =>
    attempt.outcome === "failed" &&
    (attempt.inputs.every((input) => inputs.has(input)) || !shapes.has(attempt.shape));

  return attemptsByRun(view, capability, state).flatMap((attempts) => {
    const worked = attempts.filter(({ outcome }) => outcome === "worked");
    for (const attempt of worked) {
      for (const input of attempt.inputs) inputs.add(input);
      shapes.add(attempt.shape);
    }
    const failure = attempts.findLast(isOwnFailure);
    const counted = failure ?? worked.at(-1);
    return counted ? [{ at: counted.at, durationMs: counted.durationMs, success: !failure }] : [];
  });
}
