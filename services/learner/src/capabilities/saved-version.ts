// What a run that is saved under a capability's name becomes.
import { type Capability, RefusedError, typeOfValue } from "@reprise/contracts";
import type { Catalogue } from "@reprise/control";
import { isJsonObject, type Json } from "@reprise/util/json";
import type { CapabilityState } from "./capability-store.ts";
import { canonicalIntent } from "./phrasing.ts";
import { callsItself, defaultChange } from "./replacement.ts";
import { addVersion, tooManyVersions, withIntentOf } from "./version-rules.ts";

/** What the run behind a version gave. */
export interface RunEvidence {
  /** A sample, which has the result's structure. */
  readonly result: Json;
  /** A digest of its result and its writes, if the result holds something. */
  readonly outcome: string | undefined;
}

/** An empty list fits any list. */
function hasSameShape(a: Json, b: Json): boolean {
  if (Array.isArray(a) && Array.isArray(b)) {
    const fit = (items: readonly Json[], others: readonly Json[]): boolean =>
      others.length === 0 || items.every((item) => others.some((other) => hasSameShape(item, other)));
    return fit(b, a);
  }
  if (!isJsonObject(a) || !isJsonObject(b)) return typeOfValue(a) === typeOfValue(b);
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && hasSameShape(a[key]!, b[key]!))
  );
}

interface Side {
  readonly version: Capability;
  readonly run: RunEvidence | undefined;
}

/** A person may mean to give other answers of the same shape, as when a fault is mended. */
function shapeChange(current: Side, next: Side): string | undefined {
  if (!current.run || !next.run)
    return `there is no run of version ${current.version.version} to compare it with`;
  return hasSameShape(current.run.result, next.run.result) ? undefined : "its result has another shape";
}

/** An agent may only bring code that is shown to do the same. */
function behaviorChange(current: Side, next: Side): string | undefined {
  if (canonicalIntent(current.version) !== canonicalIntent(next.version)) return "it has another intent";
  const isSame = next.run?.outcome !== undefined && next.run.outcome === current.run?.outcome;
  return (
    defaultChange(current.version, next.version) ??
    (isSame
      ? undefined
      : `its run does not show the same result and writes as that of version ${current.version.version}`)
  );
}

export function savedVersion(
  current: Side,
  saved: Side & { readonly hasIntent: boolean; readonly isByPerson: boolean },
  state: CapabilityState,
  catalogue: Catalogue,
): ReturnType<typeof addVersion> {
  const { name } = current.version;
  if (callsItself({ ...saved.version, name }, state.capabilities))
    throw new RefusedError("invalid_program", `The run calls ${name}, so it cannot be a version of it.`);
  const excess = tooManyVersions(current.version, state);
  if (excess) throw new RefusedError("too_large", excess);
  const draft = saved.hasIntent ? saved.version : withIntentOf(current.version, saved.version);
  const change = behaviorChange(current, { ...saved, version: draft });
  const objection = shapeChange(current, saved) ?? (saved.isByPerson ? undefined : change);
  return addVersion({ current: current.version, draft, objection, agrees: !change }, state, catalogue);
}
