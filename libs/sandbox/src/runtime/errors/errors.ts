// Errors on their way into the program, and out of it.
import type { Position, RunError } from "@reprise/contracts";
import {
  bare,
  defineHidden,
  defineVisible,
  hasOwn,
  isObject,
  isSame,
  NativeError,
  stringify,
  toText,
} from "../core/intrinsics.ts";
import { haltAtLimit, haltWithError } from "../core/turn-report.ts";
import { hasMessage, serialize, withinLimits } from "../values/limits.ts";
import { type CapturedStack, captureStack, positionOf, withStack } from "./stacks.ts";

export const ALLOCATION_FAILED = "Array buffer allocation failed";

export class ToolError extends Error {}
export class PermissionError extends Error {}
defineHidden(ToolError.prototype, "name", "ToolError");
defineHidden(PermissionError.prototype, "name", "PermissionError");

const classes = bare<Record<string, (new (message: string) => Error) | undefined>>({
  ToolError,
  PermissionError,
  TypeError,
  RangeError,
  ReferenceError,
  SyntaxError,
});

/** The error that a request made at `trace` is rejected with. */
export function errorFrom(given: RunError, trace: CapturedStack): Error {
  const known = classes[given.name];
  const error = new (known ?? NativeError)(given.message);
  if (!known) defineHidden(error, "name", given.name);
  if (hasOwn(given, "details")) defineVisible(error, "details", given.details);
  return withStack(error, trace);
}

let lastThrow: { readonly value: unknown; readonly trace: CapturedStack } | undefined;

/** Remembers where a value was thrown, for those that have no stack of their own. */
export function noteThrow<Value>(value: Value, trace: CapturedStack = captureStack()): Value {
  lastThrow = { value, trace };
  return value;
}

function originOf(thrown: unknown): Position | undefined {
  const trace = lastThrow && isSame(lastThrow.value, thrown) ? lastThrow.trace : undefined;
  return positionOf(thrown) ?? positionOf(trace);
}

/** Looking at what was thrown runs the program's getters, which may throw in turn. */
function attempt<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

function textField(thrown: unknown, key: "name" | "message"): string | undefined {
  const value = isObject(thrown) ? attempt(() => (thrown as Error)[key] as unknown) : undefined;
  return typeof value === "string" ? value : undefined;
}

function textOf(thrown: unknown): string {
  const json = isObject(thrown) ? attempt(() => serialize(thrown)) : undefined;
  return json ?? attempt(() => toText(thrown)) ?? "A value was thrown that has no text.";
}

/** The JSON text of the `RunError` for whatever was thrown. */
export function describeError(thrown: unknown, task?: string): string {
  if (hasMessage(thrown, ALLOCATION_FAILED)) haltAtLimit("memoryMb");
  const name = stringify(textField(thrown, "name") ?? "Error");
  const message = stringify(textField(thrown, "message") ?? textOf(thrown));
  const position = originOf(thrown);
  const details = isObject(thrown) ? attempt(() => serialize((thrown as RunError).details)) : undefined;
  let fields = `"name":${withinLimits(name)},"message":${withinLimits(message)}`;
  if (position) fields += `,"line":${position.line},"column":${position.column}`;
  if (task !== undefined) fields += `,"task":${stringify(task)}`;
  if (details !== undefined) fields += `,"details":${details}`;
  return `{${fields}}`;
}

/** Runs a callback that has no caller to throw to. In Node an exception there would end the process. */
export function runDetached(callback: () => void): void {
  try {
    callback();
  } catch (error) {
    haltWithError(describeError(error));
  }
}
