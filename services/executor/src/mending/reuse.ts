import type { Journals } from "@reprise/journal";
import { earlierWriteId, evolve, type RunState } from "@reprise/run";
import type { NewEvent } from "../journal/journal-writer.ts";
import { inherit } from "./inherit.ts";
import { takeOverEvents } from "./take-over.ts";

function takeOverAll(state: RunState, from: string | undefined): NewEvent[] {
  return [...state.openWrites].flatMap((id) => {
    const call = state.calls.get(id);
    if (call?.phase !== "reusing" || !call.repeat || call.repeat.from !== from) return [];
    const write = state.earlierWrites.get(earlierWriteId(call.repeat.write));
    if (!write) throw new Error(`Run ${from} no longer has the write that call ${id} was to take over.`);
    return takeOverEvents(call, write);
  });
}

/** For the calls whose agent chose the earlier result. Taking it from a run that this one did not name continues that run. */
export async function reuseEvents(
  journals: Journals,
  { submission, continuedRuns }: RunState,
  from: string | undefined,
): Promise<(state: RunState) => NewEvent[]> {
  const inherited =
    from === undefined || continuedRuns.includes(from)
      ? undefined
      : await inherit(journals, submission, from);
  return (state) => {
    if (!inherited) return takeOverAll(state, from);
    if (inherited.type === "run.concluded") return [inherited];
    return [inherited, ...takeOverAll(evolve(state, { ...inherited, at: state.updatedAt }), from)];
  };
}
