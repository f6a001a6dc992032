// A backup holds no hand-offs or due times of runs. Each unfinished run is given to an executor, which sets them anew.
import { randomUUID } from "node:crypto";
import { type Bus, Messenger } from "@reprise/bus";
import { DEFAULT_TENANT, handOffs, type Principal, type RunRef } from "@reprise/contracts";
import { type Journal, Journals } from "@reprise/journal";
import { decideCommand } from "@reprise/run";

const RESTORER: Principal = { tenant: DEFAULT_TENANT, id: "restore", role: "operator" };

/** `ending`: its outcome was fixed, so it cannot be paused, and it sends the undos and writes that it still owed. */
export type RecoveredRun = RunRef & { readonly state: "paused" | "going_on" | "ending" };

async function pause(journals: Journals, journal: Journal): Promise<void> {
  const { state } = journal;
  const request = { id: randomUUID(), command: { type: "pause" }, by: RESTORER } as const;
  const decided = decideCommand(state, request, Math.max(Date.now(), state.updatedAt));
  if (decided.kind === "refused") return;
  if (!(await journals.append(journal, decided.events)))
    throw new Error("Something else is writing to the log.");
}

export async function recoverRuns(
  bus: Bus,
  runs: readonly RunRef[],
  mayResume: boolean,
): Promise<RecoveredRun[]> {
  const [journals, messenger] = [new Journals(bus), new Messenger(bus)];
  const recovered: RecoveredRun[] = [];
  for (const ref of runs) {
    const journal = await journals.load(ref);
    if (!journal) throw new Error(`The journal of run ${ref.run} disappeared while it was restored.`);
    if (!mayResume && !journal.state.isPaused) await pause(journals, journal);
    const { submission, plans, outcome, isPaused } = journal.state;
    if (plans.length > 0 || outcome) await messenger.handOff(handOffs.layerReady, ref);
    else await messenger.handOff(handOffs.codeSubmitted, { tenant: ref.tenant, submission });
    recovered.push({ ...ref, state: outcome ? "ending" : isPaused ? "paused" : "going_on" });
  }
  return recovered;
}
