// Runs a journal's stored plan again on its recorded results. Nothing here can reach a server.
import { type CallOutcome, type ReplayReport, type RunEvent, RUNTIME_VERSION } from "@reprise/contracts";
import { type Verified, verifyJournal } from "@reprise/journal";
import { foldRun, type RunState, stateViewOf, viewOf } from "@reprise/run";
import type { Sandbox } from "@reprise/sandbox";
import { sameJson } from "@reprise/util/json";
import { MAIN } from "../program/inputs.ts";
import { programAfter } from "../program/program-runner.ts";
import type { Program } from "../program/program.ts";
import { DivergenceError, type NewActivity, TurnFilter } from "../program/turn-filter.ts";

type Difference = ReplayReport["difference"];

/** How the program itself ended, as the journal has it. Nothing, if a person, a limit or a doubt ended the run. */
function recordedOutcome({ outcome, finishesWrites }: RunState): CallOutcome | undefined {
  if (outcome?.status === "completed") return { kind: "value", value: outcome.result };
  return outcome && finishesWrites ? { kind: "error", error: outcome.error } : undefined;
}

function assertNothingNew({ requests, logs }: NewActivity): void {
  const extra = requests.find((request) => "signature" in request);
  if (extra)
    throw new DivergenceError(`The program made request ${extra.id}, which the journal does not hold.`);
  if (logs.length > 0)
    throw new DivergenceError("The program printed a line that the journal does not hold.");
}

async function rerun(program: Program, state: RunState): Promise<void> {
  const filter = new TurnFilter();
  const recorded = recordedOutcome(state);
  while (program.hasInput && program.outcomeOf(MAIN)?.kind !== "error") {
    const activity = filter.newActivityOf(await program.step(), state);
    // A run that was stopped from outside may have had an input whose turn was never recorded.
    if (recorded) assertNothingNew(activity);
  }
  filter.assertCaughtUp(state);
  if (recorded && !sameJson(recorded, program.outcomeOf(MAIN) ?? null)) {
    throw new DivergenceError("The program's outcome is not the one that the journal holds.");
  }
}

async function compare(
  sandbox: Pick<Sandbox, "open">,
  events: readonly RunEvent[],
): Promise<[Difference, CallOutcome | undefined]> {
  const newer = events.findIndex((event) => event.type === "run.planned" && event.runtime > RUNTIME_VERSION);
  if (newer >= 0)
    return [{ index: newer, message: "The plan needs a newer runtime. Upgrade Reprise." }, undefined];
  const state = foldRun(events);
  const program = programAfter(sandbox, events, state);
  try {
    await rerun(program, state);
    return [undefined, program.outcomeOf(MAIN)];
  } catch (error) {
    if (!(error instanceof DivergenceError)) throw error;
    const index = events.findIndex((event) => "call" in event && event.call === error.call);
    return [
      { index: index < 0 ? events.length - 1 : index, message: error.message },
      program.outcomeOf(MAIN),
    ];
  } finally {
    program.close();
  }
}

export interface ReplayRequest {
  readonly batches: readonly string[];
  readonly ownPublicKey: string;
  /** A journal from this installation's own log must bear its own signature. An export may bear another's. */
  readonly isStored: boolean;
  readonly until?: number | undefined;
}

function signatureFault({ signature, events }: Verified, isStored: boolean): Difference {
  if (!isStored || signature !== "foreign") return undefined;
  return {
    index: events.length - 1,
    message: "The journal is signed with a key that is not this installation's.",
  };
}

export async function replay(sandbox: Pick<Sandbox, "open">, request: ReplayRequest): Promise<ReplayReport> {
  const verified = verifyJournal(request.batches, request.ownPublicKey);
  const { events, signature, signedBy } = verified;
  const fault = verified.difference ?? signatureFault(verified, request.isStored);
  const [difference, outcome] = fault ? [fault, undefined] : await compare(sandbox, events);

  const isPartial = request.until !== undefined && request.until < events.length - 1;
  const state = foldRun(events.slice(0, (request.until ?? events.length) + 1));
  const view = viewOf(state);
  return {
    run: view.id,
    matches: difference === undefined,
    status: view.status,
    result: outcome?.kind === "value" && !isPartial ? outcome.value : view.result,
    error: view.error,
    signature,
    signedBy,
    difference,
    state: request.until === undefined ? undefined : stateViewOf(state),
  };
}
