import type { Limits } from "@reprise/contracts";
import { isLargerThan, nestsDeeperThan } from "../../wire/json-text.ts";
import { has } from "../core/behaviors.ts";
import { getOwnPropertyDescriptor, hasOwn, isObject, stringify } from "../core/intrinsics.ts";
import { isProxy } from "../core/plain-data.ts";
import { haltAtLimit } from "../core/turn-report.ts";
import { outgoingJson } from "./outgoing-json.ts";

type Quota = "calls" | "undos" | "timers" | "logBytes";

const used: Record<Quota, number> = { calls: 0, undos: 0, timers: 0, logBytes: 0 };
let limits: Limits;

export function setLimits(given: Limits): void {
  limits = given;
}

export function limitOf(key: keyof Limits): number {
  return limits[key];
}

/** A run may register an undo for each call that it may make. */
export function spend(quota: Quota, amount = 1): void {
  const limit = quota === "undos" ? "calls" : quota;
  used[quota] += amount;
  if (used[quota] > limits[limit]) haltAtLimit(limit);
}

/** Gives back JSON text that may leave the sandbox. */
export function withinLimits(json: string): string {
  if (isLargerThan(json, limits.valueBytes)) haltAtLimit("valueBytes");
  if (nestsDeeperThan(json, limits.nestingDepth)) haltAtLimit("nestingDepth");
  return json;
}

/** V8 tells these failures from others only by their wording. */
export function hasMessage(error: unknown, message: string): boolean {
  const property =
    isObject(error) && !isProxy(error) ? getOwnPropertyDescriptor(error, "message") : undefined;
  return property !== undefined && hasOwn(property, "value") && property.value === message;
}

/** `root` is what an error calls the value. */
export function jsonOf(value: unknown, root: string): string | undefined {
  return has("faithfulValues") ? outgoingJson(value, root) : stringify(value);
}

/** The JSON of a value that is to leave the sandbox. */
export function serialize(value: unknown, root = "result"): string | undefined {
  let json: string | undefined;
  try {
    json = jsonOf(value, root);
  } catch (error) {
    if (hasMessage(error, "Maximum call stack size exceeded")) haltAtLimit("nestingDepth");
    if (hasMessage(error, "Invalid string length")) haltAtLimit("valueBytes");
    throw error;
  }
  return json === undefined ? undefined : withinLimits(json);
}
