import { type CallState, maySend, type RunState } from "@reprise/run";
import { pathOfTool } from "@reprise/util/tool-names";

/** Once a run has its outcome, a call that will never leave must hold up no other. */
function keepsItsPlace(state: RunState, id: string): boolean {
  const call = state.openCalls.has(id) ? state.calls.get(id) : undefined;
  if (!call || !state.outcome || call.origin === "undo") return call !== undefined;
  return call.phase === "sent" || (call.phase === "ready" && maySend(state, call));
}

/** Calls to a stateful server go one at a time, in the program's order, also past a retry, an approval or a doubt. */
export class SessionOrder {
  readonly #queues = new Map<string, Set<string>>();

  add({ id, tool, stateful }: CallState): void {
    const [server = ""] = pathOfTool(tool);
    if (stateful) this.#queues.set(server, (this.#queues.get(server) ?? new Set<string>()).add(id));
  }

  /** For each server, the call whose turn it is. */
  firsts(state: RunState): string[] {
    return [...this.#queues.values()].flatMap((queue) => {
      for (const id of queue) {
        if (keepsItsPlace(state, id)) return [id];
        queue.delete(id);
      }
      return [];
    });
  }
}
