// The writes that a run has from the runs that it continues, and those that it leaves to the next.
import type { EarlierWrite, EventOf, RunView } from "@reprise/contracts";
import { callStatusesOf } from "./call-status.ts";
import { serverOf } from "./identifiers.ts";
import { shortenObject } from "./shorten.ts";
import type { CallState, RunState } from "./state.ts";

const ARGUMENT_CHARS_MAX = 1000;
const DROPPED_SHOWN_MAX = 50;

export const earlierWriteId = ({ run, call }: EarlierWrite): string => `${run} ${call}`;

/** Its outcome is an earlier run's: this run did not send it. */
export const isTakenOver = (call: CallState): boolean => call.from === "earlier_run";

/** The earlier writes for which this run has no call of its own. */
function untakenWrites({ earlierWrites, pairings }: RunState): EarlierWrite[] {
  return [...earlierWrites].flatMap(([id, write]) => (pairings.get(id) === "taken" ? [] : [write]));
}

function standingCall(state: RunState, call: CallState): EarlierWrite[] {
  const status = callStatusesOf(state).get(call.id);
  if (status !== "made" && status !== "in_doubt" && status !== "perhaps_undone") return [];
  const { id, tool, args, requestedArgs, outcome, raw, takenOver } = call;
  if (takenOver && (isTakenOver(call) || !outcome)) return [{ ...takenOver, status }];
  const result = outcome?.kind === "value" ? outcome.value : undefined;
  const wasResolved = call.from === "person" || undefined;
  return [
    { run: state.submission.run, call: id, tool, args, requestedArgs, status, result, raw, wasResolved },
  ];
}

/** A program may keep the undo of a write that it no longer makes, and nothing then says what that undo was for. */
function afterUndos(state: RunState, writes: readonly EarlierWrite[]): readonly EarlierWrite[] {
  const statuses = callStatusesOf(state);
  const undos = [...state.calls.values()].filter(
    ({ id, origin }) => origin === "undo" && ["made", "in_doubt"].includes(statuses.get(id) ?? ""),
  );
  const hasStrayUndo = undos.length > [...statuses.values()].filter((it) => it === "undone").length;
  const servers = new Set(undos.map(serverOf));
  return writes.map((write) =>
    write.status === "made" && (hasStrayUndo || servers.has(serverOf(write)))
      ? { ...write, status: "perhaps_undone" }
      : write,
  );
}

/** Of the whole chain up to this run. Equal writes keep the order in which they were made. */
export function standingWrites(state: RunState): EarlierWrite[] {
  const own = [...state.calls.values()]
    .filter(({ effect, origin }) => effect !== "read" && origin !== "undo")
    .flatMap((call) => standingCall(state, call));
  return [...own, ...afterUndos(state, untakenWrites(state))];
}

/** All that a run which continues this one copies into its own journal. */
export function inheritanceFrom(state: RunState): Omit<EventOf<"run.continued">, "at"> {
  const { submission, laterWrites, laterUndos } = state;
  return {
    type: "run.continued",
    run: submission.run,
    seed: state.seed ?? state.inheritedSeed,
    writes: standingWrites(state),
    laterWrites: laterWrites && [...laterWrites],
    laterUndos: laterUndos && [...laterUndos],
  };
}

/** The run that it named, or else the first whose result it was told to take. */
export function continuedRunOf({ continuedRuns, submission }: RunState): string | undefined {
  return continuedRuns.first() ?? submission.continues;
}

/** Only a run that has ended can say what it no longer makes. */
export function continuationView(state: RunState): Pick<RunView, "continues" | "droppedWrites"> {
  const dropped = state.endedAt === undefined ? [] : afterUndos(state, untakenWrites(state));
  const writes = dropped.slice(0, DROPPED_SHOWN_MAX).map(({ run, call, tool, args, status }) => ({
    run,
    call,
    tool,
    args: shortenObject(args, ARGUMENT_CHARS_MAX),
    status,
  }));
  return {
    continues: continuedRunOf(state),
    droppedWrites: dropped.length > 0 ? { count: dropped.length, writes } : undefined,
  };
}
