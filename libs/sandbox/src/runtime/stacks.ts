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
  Notes,
} from "./intrinsics.ts";
import { originalPosition } from "./source-map.ts";

/** The stack at some moment. V8 works out its text only when that is read. */
export interface Trace {
  readonly stack?: unknown;
}

interface Place {
  readonly frames: string;
  readonly position: Position | undefined;
}

const LINES_BEFORE_CODE = 1;

const mappingsByScript = dictionary<string>();
const places = new Notes<Place>();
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
  places.set(error, { frames, position: innermost });
  return errorToText(error) + frames;
}

export function installStackTraces(): void {
  defineHidden(NativeError, "prepareStackTrace", prepareStackTrace);
}

export function traceHere(): Trace {
  const trace = bare({});
  captureStackTrace(trace, traceHere);
  return trace;
}

function placeOf(subject: unknown): Place | undefined {
  try {
    if (isObject(subject)) void (subject as Trace).stack;
  } catch {
    // The program's own getter threw. There is no place to give.
  }
  return places.get(subject);
}

/** Where an error was made, or a trace taken. */
export function positionOf(subject: unknown): Position | undefined {
  return placeOf(subject)?.position;
}

/** Makes an error look as if it had been made where the trace was taken. */
export function placeAt(error: Error, trace: Trace): Error {
  const place = placeOf(trace) ?? { frames: "", position: undefined };
  defineHidden(error, "stack", errorToText(error) + place.frames);
  places.set(error, place);
  return error;
}
