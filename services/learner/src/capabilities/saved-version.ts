// What a run that is saved under a capability's name becomes.
import { type Capability, RefusedError, typeOfValue } from "@reprise/contracts";
import type { Catalogue } from "@reprise/control";
import { isJsonObject, type Json } from "@reprise/util/json";
import type { CapabilityState } from "./capability-store.ts";
import { callsItself } from "./replacement.ts";
import { addVersion, tooManyVersions, withIntentOf } from "./version-rules.ts";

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
  /** A sample of its own run's result, if that run still exists. */
  readonly result: Json | undefined;
}

/** A person may mean to give other answers of the same shape, as when a fault is mended. */
function shapeChange(current: Side, next: Side): string | undefined {
  if (current.result === undefined || next.result === undefined)
    return `there is no run of version ${current.version.version} to compare it with`;
  return hasSameShape(current.result, next.result) ? undefined : "its result has another shape";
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
  // One run cannot tell a program that does the job from one that was written for that run's values.
  const objection = saved.isByPerson ? shapeChange(current, saved) : "an agent saved it";
  return addVersion({ current: current.version, draft, objection, agrees: false }, state, catalogue);
}
