// Stack traces show the program's own frames, at their places in the text as submitted.
import type { CompiledCode, CompiledFunction, Position } from "@reprise/contracts";
import {
  bare,
  captureStackTrace,
  defineHidden,
  dictionary,
  each,
  errorToText,
  evaluateGlobally,
  isObject,
  NativeError,
  SafeWeakMap,
} from "../core/intrinsics.ts";
import { originalPosition } from "./source-map.ts";

/** The stack at some moment. V8 works out its text only when that is read. */
export interface CapturedStack {
  readonly stack?: unknown;
}

interface StackLocation {
  readonly frames: string;
  readonly position: Position | undefined;
}

const LINES_BEFORE_CODE = 1;

const mappingsByScript = dictionary<string>();
const locations = new SafeWeakMap<StackLocation>();
let scripts = 0;

/** Only code that was submitted with this run has positions worth showing: a capability's does not. */
export function evaluate(code: CompiledCode, isSubmitted: boolean): CompiledFunction {
  const script = `compiled-${++scripts}`;
  if (isSubmitted) mappingsByScript[script] = code.mappings;
  return evaluateGlobally(`"use strict";(\n${code.text}\n)\n//# sourceURL=${script}`) as CompiledFunction;
}

function positionOfSite(site: NodeJS.CallSite): Position | undefined {
  const mappings = mappingsByScript[site.getScriptNameOrSourceURL() ?? ""];
  if (mappings === undefined) return undefined;
  const line = (site.getLineNumber() ?? 0) - LINES_BEFORE_CODE;
  return originalPosition(mappings, { line, column: site.getColumnNumber() ?? 0 });
}

function prepareStackTrace(error: object, sites: NodeJS.CallSite[]): string {
  let frames = "";
  let innermost: Position | undefined;
  each(sites, (site) => {
    const position = positionOfSite(site);
    if (!position) return;
    innermost ??= position;
    const where = `program:${position.line}:${position.column}`;
    const name = site.getFunctionName();
    frames += name && name !== "eval" ? `\n    at ${name} (${where})` : `\n    at ${where}`;
  });
  locations.set(error, { frames, position: innermost });
  return errorToText(error) + frames;
}

export function installStackTraces(): void {
  defineHidden(NativeError, "prepareStackTrace", prepareStackTrace);
}

export function captureStack(): CapturedStack {
  const trace = bare({});
  captureStackTrace(trace, captureStack);
  return trace;
}

function locationOf(subject: unknown): StackLocation | undefined {
  try {
    if (isObject(subject)) void (subject as CapturedStack).stack;
  } catch {
    // The program's own getter threw. There is no place to give.
  }
  return locations.get(subject);
}

/** Where an error was made, or a trace taken. */
export function positionOf(subject: unknown): Position | undefined {
  return locationOf(subject)?.position;
}

/** Makes an error look as if it had been made where the trace was taken. */
export function withStack(error: Error, trace: CapturedStack): Error {
  const location = locationOf(trace) ?? { frames: "", position: undefined };
  defineHidden(error, "stack", errorToText(error) + location.frames);
  locations.set(error, location);
  return error;
}
