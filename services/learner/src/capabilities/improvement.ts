// When a program that has proved itself is a better version of a capability.
import type { Capability } from "@reprise/contracts";
import { canonicalJson, type Json, sameJson } from "@reprise/util/json";
import type { Episode, EpisodeProgram } from "../episodes/episode.ts";
import type { TenantView } from "../projection/tenant-view.ts";
import type { CapabilityState } from "./capability-store.ts";
import { countedRunsOf } from "./counted-runs.ts";
import { canonicalIntent } from "./phrasing.ts";
import { reliability, type Variant } from "./promotion-rule.ts";
import type { CountedRun } from "./statistics.ts";
import { withIntentOf } from "./version-rules.ts";

/** One input cannot tell a program that uses its parameters from one that was written for that value. */
const SHARED_INPUTS_MIN = 2;

const valueIn = ({ parameters }: EpisodeProgram, name: string): Json | undefined =>
  parameters.find((each) => each.name === name)?.default;

/** Those that have an outcome to compare, by the values that they gave to the capability's parameters. */
function byInput(runs: readonly Episode[], { parameters }: Capability): Map<string, EpisodeProgram[]> {
  const programs = runs.flatMap(({ program }) => (program?.outcome === undefined ? [] : [program]));
  return Map.groupBy(programs, (each) =>
    canonicalJson(parameters.map(({ name }) => valueIn(each, name) ?? null)),
  );
}

/** For each input that both have had, two runs with the same result and writes. Nothing if there is one without. */
function agreeingRuns(
  current: Capability,
  variant: Variant,
  view: TenantView,
): { old: EpisodeProgram; new: EpisodeProgram }[] | undefined {
  // Callers give no value to a parameter that only the new program has, so only runs with its default speak for it.
  const added = variant.program.parameters.filter(
    ({ name }) => !current.parameters.some((it) => it.name === name),
  );
  const withDefaults = variant.runs.filter(({ program }) =>
    added.every(({ name, default: value }) => program && sameJson(valueIn(program, name), value)),
  );
  const known = byInput(view.runsOfProgram.get(current.fingerprints[0] ?? "") ?? [], current);
  const pairs = [];
  for (const [input, programs] of byInput(withDefaults, current)) {
    const earlier = new Map(known.get(input)?.map((each) => [each.outcome, each]));
    if (earlier.size === 0) continue;
    const agreeing = programs.findLast(({ outcome }) => earlier.has(outcome));
    if (!agreeing) return undefined;
    pairs.push({ old: earlier.get(agreeing.outcome)!, new: agreeing });
  }
  return pairs.length > 0 && pairs.length >= Math.min(SHARED_INPUTS_MIN, known.size) ? pairs : undefined;
}

const failureRate = (runs: readonly CountedRun[]): number =>
  runs.filter(({ success }) => !success).length / Math.max(runs.length, 1);

/** Time is no measure: a run's duration includes waiting for people and for servers. */
function isBetter(current: Capability, variant: Variant, view: TenantView, state: CapabilityState): boolean {
  const pairs = agreeingRuns(current, variant, view);
  if (!pairs) return false;
  const runs = countedRunsOf(view, current, state);
  const [before, after] = [failureRate(runs), failureRate(variant.runs)];
  if (after < before && reliability(variant) > reliability({ runs })) return true;
  const savedCalls = pairs.map((pair) => (pair.old.callCount ?? NaN) - (pair.new.callCount ?? NaN));
  return after <= before && savedCalls.every((saved) => saved >= 0) && savedCalls.some((saved) => saved > 0);
}

/** The capability whose job the variant does, with the same outcomes, and with fewer failures or fewer calls. */
export function improvedBy(
  variant: Variant,
  view: TenantView,
  state: CapabilityState,
): Capability | undefined {
  const job = canonicalIntent({ intent: variant.example.intent, parameters: variant.program.parameters });
  if (job === "") return undefined;
  return state.capabilities.find(
    (each) =>
      each.status !== "disabled" && canonicalIntent(each) === job && isBetter(each, variant, view, state),
  );
}

/** With the intent and the defaults of `current`, so that whatever found or called that one gets the same. */
export function withDefaultsOf(current: Capability, version: Capability): Capability {
  const parameters = version.parameters.map((own) => {
    const known = current.parameters.find(({ name }) => name === own.name);
    return known?.default === undefined ? own : { ...own, default: known.default };
  });
  // What it takes over must not outlive the run that it came from.
  const retainedFrom = current.retainedFrom ?? version.retainedFrom;
  return { ...withIntentOf(current, version), parameters, retainedFrom };
}
