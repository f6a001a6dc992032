// A program can return while timers are pending. Most are time-outs that lost a race, and waiting for those would only
// stall the run. But one may lead to a call or an error, as in `forEach(async () => { await sleep(10); await write() })`.
// To tell which, a copy of the program is run and its timers are fired at once. Nothing that the copy asks for is sent.
import type { RunEvent } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import type { Sandbox, Turn } from "@reprise/sandbox";
import { ProgramCopy } from "./program-copy.ts";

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
  using copy = new ProgramCopy(sandbox, events, state);
  await copy.catchUp();
  for (let left = state.timers.pending.size + FURTHER_TIMERS_MAX; left > 0; left--) {
    const dueAt = copy.fireNextTimer();
    if (dueAt === undefined) break;
    for await (const { turn } of copy.turns()) if (matters(turn)) return dueAt;
  }
  return undefined;
}
