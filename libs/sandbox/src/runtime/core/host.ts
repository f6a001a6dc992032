// The runtime's only ways out of the isolate. The handles give power over it, so they never leave this module.
import type { Context, Isolate, Reference } from "isolated-vm";
import type { LibraryName, ReportSection } from "../../wire/messages.ts";
import { bare, toNumber } from "./intrinsics.ts";

interface Handles {
  readonly isolate: Isolate;
  readonly context: Context;
  readonly pause: Reference;
  readonly keep: Reference;
  readonly librarySource: Reference;
}

let handles: Handles;

export function connect(given: Handles): void {
  handles = given;
}

/** Real time, read without leaving this thread. It goes into reports, and never to the program. */
export function realTimeMs(): number {
  return toNumber(handles.isolate.wallTime) / 1e6;
}

/** Ends the turn here, and blocks the thread until the next input, which it gives. */
export function pause(report: string): string {
  return handles.pause.applySyncPromise(undefined, [report]) as string;
}

/** Leaves a copy of a report's entry outside the isolate, in case the turn never ends. */
export function keep(section: ReportSection, entry: string): void {
  handles.keep.applyIgnored(undefined, [section, entry]);
}

export function librarySource(name: LibraryName): string {
  return handles.librarySource.applySync(undefined, [name]) as string;
}

/** Unlike `eval`, this lets V8 reuse what it compiled for an earlier context of the isolate. */
export function evaluateScript(source: string, filename: string): unknown {
  const script = handles.isolate.compileScriptSync(source, bare({ filename }));
  const value = script.runSync(handles.context, bare({ reference: true, release: true } as const));
  return value.deref(bare({ release: true }));
}
