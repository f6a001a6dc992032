import type { EventOf, RunEvent } from "@reprise/contracts";
import { type CallState, type RunState, showCall, statusBeforeUndos } from "@reprise/run";

type SinceFork = Required<Pick<EventOf<"run.forked">, "laterWrites" | "laterUndos">>;

/** How often each write has left. One that was in doubt can have left twice. */
function sendsIn(events: readonly RunEvent[]): Map<string, number> {
  const sends = new Map<string, number>();
  for (const event of events) {
    if (event.type === "call.sent") sends.set(event.call, (sends.get(event.call) ?? 0) + 1);
  }
  return sends;
}

/** What an original has done that its fork knows nothing of. `fork` is the fork's journal so far. */
export function sinceFork(
  original: { readonly events: readonly RunEvent[]; readonly state: RunState },
  fork: readonly RunEvent[],
): SinceFork {
  // No claim is copied, so all before the first one came from the original.
  const firstClaim = fork.findIndex(({ type }) => type === "run.claimed");
  const shared = sendsIn(firstClaim < 0 ? fork : fork.slice(0, firstClaim));
  const { calls, laterWrites = [], laterUndos = [] } = original.state;
  const later = [...sendsIn(original.events)]
    .flatMap(([id, sends]) => (sends > (shared.get(id) ?? 0) ? (calls.get(id) ?? []) : []))
    .filter((call) => !["failed", "never_sent"].includes(statusBeforeUndos(original.state, call)));
  const isUndo = ({ origin }: CallState): boolean => origin === "undo";
  // An original that is itself a fork passes on what its own original did.
  return {
    laterWrites: [...laterWrites, ...later.filter((call) => !isUndo(call)).map(showCall)],
    laterUndos: shared.size === 0 ? [] : [...laterUndos, ...later.filter(isUndo).map(showCall)],
  };
}
