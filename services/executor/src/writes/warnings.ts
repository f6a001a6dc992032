// What a person must have been told before a write leaves, whatever policy or a grant says of it.
import type { ShownCall } from "@reprise/contracts";
import { type CallState, preview, type RunState } from "@reprise/run";
import { isSameWrite } from "./same-write.ts";

const ARGUMENT_CHARS_MAX = 200;
const NAMED_MAX = 5;

export interface Warning {
  readonly id: string;
  readonly message: string;
}

const brief = ({ tool, args }: ShownCall): string =>
  `${tool} ${JSON.stringify(preview(args, ARGUMENT_CHARS_MAX))}`;

/** The first few, and how many more there are. */
export function listed(items: readonly string[], separator: string): string {
  const more = items.length > NAMED_MAX ? [`(and ${items.length - NAMED_MAX} more)`] : [];
  return [...items.slice(0, NAMED_MAX), ...more].join(separator);
}

function repeatOfResolved(state: RunState, call: CallState): Warning[] {
  const resolved = [...state.resolvedWrites].flatMap((id) => state.calls.get(id) ?? []);
  const earlier = resolved.findLast((write) => isSameWrite(state, call, write));
  if (!earlier) return [];
  const message = `This would repeat a write that was in doubt, and that a person said had already happened: ${brief(earlier)}.`;
  return [{ id: `${call.id} repeats ${earlier.id}`, message }];
}

function repeatOfOriginal(state: RunState, call: CallState): Warning[] {
  const earlier = state.laterWrites?.find((write) => isSameWrite(state, call, write));
  if (!earlier) return [];
  const message = `This would repeat a write that the original run already made after the fork point: ${brief(earlier)}.`;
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
  if (call.effect === "read") return [];
  const warnings = [...repeatOfResolved(state, call), ...repeatOfOriginal(state, call), ...undoneWork(state)];
  return warnings.filter(({ id }) => !state.acceptedWarnings.has(id));
}

/** Worth knowing whenever a fork asks, though no reason by itself to ask. */
export function forkNote({ laterWrites = [] }: RunState): string | undefined {
  if (laterWrites.length === 0) return undefined;
  return `This run is a fork, and the original went on to make these writes: ${listed(laterWrites.map(brief), ", ")}.`;
}
