// A program registers an undo once it has its write's result. If the run is aborted, or fails elsewhere, while that
// write is in flight, the write is made and the program never hears of it. So before any undo runs, the program is run
// again and given those results too. Of what it then asks for, only the undos count.
import type { Plan, RunEvent } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import type { Sandbox } from "@reprise/sandbox";
import type { NewEvent } from "../journal/journal-writer.ts";
import { ProgramCopy } from "./program-copy.ts";
import { DivergenceError } from "./turn-filter.ts";
import { undoEvent } from "./turn-recorder.ts";

function mentionsUndo({ program }: Plan): boolean {
  if (program.kind === "code") return program.code.includes("compensate");
  return program.tasks.some(({ undo, code }) => undo !== undefined || code?.includes("compensate"));
}

/** Spares most runs the second run. A program that passed a limit would only pass it again. */
export function mayHaveLateUndos({ outcome, calls }: RunState, events: readonly RunEvent[]): boolean {
  if (!outcome || outcome.status === "completed" || outcome.error.name === "LimitError") return false;
  return (
    events.some((event) => "plan" in event && event.plan !== undefined && mentionsUndo(event.plan)) &&
    calls.some((call) => call.effect !== "read" && call.outcome?.kind === "value") &&
    !calls.some((call) => call.origin === "undo")
  );
}

export async function lateUndos(
  sandbox: Sandbox,
  state: RunState,
  events: readonly RunEvent[],
): Promise<NewEvent[]> {
  using copy = new ProgramCopy(sandbox, events, state);
  const known = new Set(state.undos.map(({ call }) => call));
  const found: NewEvent[] = [];
  try {
    for await (const { newRequests } of copy.turns()) {
      for (const request of newRequests) {
        if (request.kind === "undo" && !known.has(request.id)) found.push(undoEvent(request));
      }
    }
  } catch (error) {
    if (!(error instanceof DivergenceError)) throw error;
  }
  return found;
}
