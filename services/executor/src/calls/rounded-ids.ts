// A 64-bit id that a program writes as a plain number, or parses out of a tool's text, would name another record.
import { hasBehavior } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import type { Json, JsonObject } from "@reprise/util/json";
import { inputsOf } from "./run-inputs.ts";

const LONG_INTEGER = /(?<![\d.])\d{16,21}(?![\d.eE])/g;

function unsafeIntegersIn(value: Json): number[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(unsafeIntegersIn);
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? [Math.abs(value)] : [];
}

/** Says so if a number among the arguments is a longer integer that the run was given, rounded. */
export function findRoundedId(state: RunState, args: JsonObject): string | undefined {
  if (!hasBehavior(state.runtime, "exactIntegers")) return undefined;
  const unsafe = new Set(unsafeIntegersIn(args));
  if (unsafe.size === 0) return undefined;
  const given = new Set(inputsOf(state).flatMap((text) => text.match(LONG_INTEGER) ?? []));
  const digits = [...given].find((one) => unsafe.has(Number(one)) && !given.has(String(Number(one))));
  return (
    digits && `${digits} would be sent as ${Number(digits)}. Keep its digits in a BigInt, such as ${digits}n.`
  );
}
