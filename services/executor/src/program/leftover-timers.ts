// A program can return while timers are pending. Most are time-outs that lost a race, and waiting for those would only
// stall the run. But one may lead to a call or an error, as in `forEach(async () => { await sleep(10); await write() })`.
// To tell which, a copy of the program is run and its timers are fired at once. Nothing that the copy asks for is sent.
import type { RunEvent } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import type { Sandbox, Turn } from "@reprise/sandbox";
import { programAfter } from "./program-runner.ts";

/** Beyond those that are pending. It ends the trial of a loop that only ever sleeps. */
const FURTHER_TIMERS_MAX = 100;

function matters({ requests, outcome, fatal }: Turn): boolean {
  const calls = requests.some(({ kind }) => kind === "call" || kind === "capability");
  return calls || outcome?.kind === "error" || fatal !== undefined;
}

/** When the first timer that leads to a call or an error is due. Nothing, if none does. */
export async function firstTimerThatMatters(
  sandbox: Pick<Sandbox, "open">,
  events: readonly RunEvent[],
  state: RunState,
): Promise<number | undefined> {
  const pending = new Map(
    events.flatMap((event) =>
      event.type === "timer.set" && state.timers.pending.has(event.call) ? [[event.call, event.dueAt]] : [],
    ),
  );
  const program = programAfter(sandbox, events, state);
  try {
    while (program.hasInput) await program.step();
    for (let left = pending.size + FURTHER_TIMERS_MAX; left > 0 && pending.size > 0; left--) {
      const [call, at] = pending.entries().reduce((first, next) => (next[1] < first[1] ? next : first));
      pending.delete(call);
      program.observe({ type: "timer.fired", call, at }, state);
      if (!program.hasInput) continue;
      const { turn } = await program.step();
      if (matters(turn)) return at;
      for (const request of turn.requests) {
        if (request.kind === "timer") pending.set(request.id, at + request.delayMs);
        if (request.kind === "clear_timer") pending.delete(request.id);
      }
    }
    return undefined;
  } finally {
    program.close();
  }
}
