// What a person must have been told before a write leaves, whatever policy or a grant says of it.
import type { ShownCall } from "@reprise/contracts";
import {
  argumentsOf,
  type CallState,
  isAbout,
  shorten,
  type RunState,
  serverOf,
  subjectOf,
} from "@reprise/run";
import { comparedWith } from "./same-write.ts";

const ARGUMENT_CHARS_MAX = 200;
const NAMED_MAX = 5;
const RECENT_CALLS_MAX = 20;

export interface Warning {
  readonly id: string;
  readonly message: string;
}

const brief = ({ tool, args }: ShownCall): string =>
  `${tool} ${JSON.stringify(shorten(args, ARGUMENT_CHARS_MAX))}`;

/** The first few, and how many more there are. */
export function listed(items: readonly string[], separator: string): string {
  const more = items.length > NAMED_MAX ? [`(and ${items.length - NAMED_MAX} more)`] : [];
  return [...items.slice(0, NAMED_MAX), ...more].join(separator);
}

function findRepeated(state: RunState, call: CallState, writes: readonly ShownCall[]) {
  const likeness = comparedWith(state, call);
  const same = writes.findLast((write) => likeness(write) === "same");
  const earlier = same ?? writes.findLast(likeness);
  return earlier && { earlier, isSame: same !== undefined, verb: same ? "would" : "may" };
}

function repeatOfResolved(state: RunState, call: CallState): Warning[] {
  const found = findRepeated(
    state,
    call,
    [...state.resolvedWrites].flatMap((id) => state.calls.get(id) ?? []),
  );
  if (!found) return [];
  const { earlier, isSame, verb } = found;
  const message = `This ${verb} repeat a write that was in doubt, and that a person said had already happened: ${brief(earlier)}.`;
  // The later items of a loop can be merely similar too, and one question is enough for them all.
  return [{ id: `${isSame ? call.id : "a similar write"} repeats ${earlier.id}`, message }];
}

function repeatOfOriginal(state: RunState, call: CallState): Warning[] {
  const found = findRepeated(state, call, state.laterWrites ?? []);
  if (!found) return [];
  const message = `This ${found.verb} repeat a write that the original run already sent after the fork point: ${brief(found.earlier)}.`;
  return [{ id: `${call.id} repeats the original`, message }];
}

function undoneWork({ laterUndos = [] }: RunState): Warning[] {
  if (laterUndos.length === 0) return [];
  const undos = listed(laterUndos.map(brief), ", ");
  const message = `This fork builds on work that may no longer stand. The original run has undone its writes with ${undos}.`;
  return [{ id: `${laterUndos.length} undos`, message }];
}

/** Those that nobody has accepted yet. */
export function warningsFor(state: RunState, call: CallState): Warning[] {
  if (call.effect === "read" || (state.resolvedWrites.isEmpty() && !state.laterWrites)) return [];
  const warnings = [...repeatOfResolved(state, call), ...repeatOfOriginal(state, call), ...undoneWork(state)];
  return warnings.filter(({ id }) => !state.acceptedWarnings.has(id));
}

/** Worth knowing whenever a fork asks, though no reason by itself to ask. */
export function forkNote({ laterWrites = [] }: RunState): string | undefined {
  if (laterWrites.length === 0) return undefined;
  return `This run is a fork, and the original went on to send these writes: ${listed(laterWrites.map(brief), ", ")}.`;
}

/** Tells an approver when nothing will protect a change made during the wait. */
export function gatedReadNote(state: RunState, write: CallState): string | undefined {
  if (write.effect === "read") return undefined;
  const isGatedRead = (call: CallState): boolean =>
    call.verdict === "ask" && call.outcome !== undefined && call.tool !== write.tool && !call.declaresWrite;
  const written = argumentsOf(write.args);
  const read = state.calls
    .valueSeq()
    .reverse()
    .take(RECENT_CALLS_MAX)
    .find(
      (call) =>
        isGatedRead(call) &&
        serverOf(call) === serverOf(write) &&
        isAbout(written, subjectOf(argumentsOf(call.args))),
    );
  return (
    read &&
    `${read.tool} needs approval, so Reprise cannot look again whether what it gave has changed since.`
  );
}
