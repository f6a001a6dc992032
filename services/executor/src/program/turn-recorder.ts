import type { Plan } from "@reprise/contracts";
import { type CallState, type RunState, taskListOf } from "@reprise/run";
import type { Lookup } from "@reprise/util/tool-names";
import type { ReadAhead } from "../calls/read-ahead.ts";
import { requestEvents, type WantedCall } from "../calls/request-events.ts";
import { resolveOrStandIn } from "../calls/stand-in.ts";
import type { NewEvent, JournalWriter } from "../journal/journal-writer.ts";
import type { Repeats } from "../mending/repeats.ts";
import type { ResolvedTool, Toolbox } from "../tools/toolbox.ts";
import { MAIN } from "./inputs.ts";
import type { TakenTurn } from "./program.ts";
import { ProgressRecorder } from "./progress-recorder.ts";
import { refusalsOfQuestions } from "./question-schemas.ts";
import type { NewRequest, NewActivity } from "./turn-filter.ts";

type CallRequest = Extract<NewRequest, { kind: "call" }>;
type OtherRequest = Exclude<NewRequest, { path: unknown }>;

function originOf(state: RunState, instanceId: string, { step }: CallRequest): CallState["origin"] {
  if (instanceId !== MAIN) return "injected";
  return step === undefined ? "program" : state.alteredSteps.get(step, "program");
}

const linesByPlan = new WeakMap<Plan, ReadonlyMap<string, number | undefined>>();

function lineOf(plan: Plan | undefined, node: string | undefined): number | undefined {
  if (!plan || node === undefined) return undefined;
  if (!linesByPlan.has(plan))
    linesByPlan.set(plan, new Map(plan.logical.nodes.map(({ id, range }) => [id, range?.start.line])));
  return linesByPlan.get(plan)?.get(node);
}

export function wantedCall(state: RunState, instanceId: string, request: CallRequest): WantedCall {
  const { id: call, signature, path, args, raw, within } = request;
  const { node, step } = instanceId === MAIN ? request : { node: undefined, step: undefined };
  const line = step === undefined ? lineOf(state.plans[0], node) : undefined;
  return {
    call,
    signature,
    path,
    args,
    raw,
    node,
    line,
    step,
    within,
    origin: originOf(state, instanceId, request),
  };
}

export function undoEvent(request: Extract<NewRequest, { kind: "undo" }>): NewEvent {
  const { id: call, signature, tool, args, step, permissionSet } = request;
  return { type: "undo.registered", call, signature, tool, args, step, permissionSet };
}

export function otherEvents(request: OtherRequest, state: RunState, now: number): NewEvent[] {
  if (request.kind === "clear_timer") {
    return state.timers.pending.has(request.id) ? [{ type: "timer.cleared", call: request.id }] : [];
  }
  const { id: call, signature } = request;
  switch (request.kind) {
    case "timer":
      return [{ type: "timer.set", call, signature, dueAt: now + request.delayMs }];
    case "question":
      return [
        { type: "question.asked", call, signature, audience: request.audience, question: request.question },
      ];
    case "undo":
      return [undoEvent(request)];
    case "capability": {
      const { name, args, within, permissionSet } = request;
      return [{ type: "capability.requested", call, signature, name, args, within, permissionSet }];
    }
  }
}

function writesAmong(
  requests: readonly NewRequest[],
  lookups: readonly (Lookup<ResolvedTool> | undefined)[],
): Pick<CallState, "tool" | "args">[] {
  return requests.flatMap((request, index) => {
    const lookup = lookups[index];
    const isWrite = request.kind === "call" && lookup?.kind === "found" && lookup.found.effect === "write";
    return isWrite ? [{ tool: lookup.found.id, args: request.args }] : [];
  });
}

/** Journals what a program did in a turn. */
export class TurnRecorder {
  readonly #writer: JournalWriter;
  readonly #toolbox: Toolbox;
  readonly #readAhead: ReadAhead;
  readonly #repeats: Repeats;
  readonly #progress: ProgressRecorder;

  constructor(writer: JournalWriter, toolbox: Toolbox, readAhead: ReadAhead, repeats: Repeats) {
    this.#writer = writer;
    this.#toolbox = toolbox;
    this.#readAhead = readAhead;
    this.#repeats = repeats;
    this.#progress = new ProgressRecorder(writer);
  }

  /** With `isBehind`, the journal already holds later results, so the turn's hints are about the past. */
  async record({ instanceId, turn }: TakenTurn, activity: NewActivity, isBehind: boolean): Promise<void> {
    const { tenant } = this.#writer.state.submission;
    // Of a turn that passed a limit only the undos matter, for none of its calls will be sent.
    const requests = activity.requests.filter(({ kind }) =>
      turn.fatal ? kind === "undo" : !isBehind || kind !== "read_ahead",
    );
    const lookups = await Promise.all(
      requests.map((request) =>
        "path" in request ? resolveOrStandIn(this.#toolbox, tenant, request.path) : undefined,
      ),
    );
    await this.#repeats.prepare(this.#writer.state, writesAmong(requests, lookups));
    const refusals = await refusalsOfQuestions(this.#writer.state, requests);
    // No await from here on: a turn's entries must land in one batch.
    if (this.#writer.state.outcome) return;
    this.#progress.record(activity.progress, turn);
    if (activity.logs.length > 0) this.#writer.record({ type: "log.written", lines: [...activity.logs] });
    this.#recordRequests(instanceId, requests, lookups);
    for (const event of refusals) this.#writer.record(event);
    if (turn.fatal)
      return this.#writer.record({ type: "run.concluded", outcome: { status: "failed", error: turn.fatal } });
    if (instanceId !== MAIN) return;

    const hasStopped = turn.heldAt !== undefined || turn.outcome?.kind === "value";
    if (hasStopped && !isBehind && !taskListOf(this.#writer.state)) this.#progress.finishAll();
    if (turn.outcome?.kind === "error") {
      const outcome = { status: "failed", error: turn.outcome.error } as const;
      this.#writer.record({ type: "run.concluded", outcome, finishesWrites: true });
    }
  }

  #recordRequests(
    instanceId: string,
    requests: readonly NewRequest[],
    lookups: readonly (Lookup<ResolvedTool> | undefined)[],
  ): void {
    const now = this.#writer.now();
    let mayReadAhead = true;
    for (const [index, request] of requests.entries()) {
      const lookup = lookups[index];
      if (request.kind === "read_ahead") {
        const isOpen = request.permissionSet !== "minimal" && lookup?.kind === "found";
        mayReadAhead &&= isOpen && this.#readAhead.hint(lookup.found, request.args);
      } else if (request.kind !== "call") {
        for (const event of otherEvents(request, this.#writer.state, now)) this.#writer.record(event);
      } else if (lookup) {
        const { state } = this.#writer;
        const checks = { toolbox: this.#toolbox, stepSet: request.permissionSet };
        for (const event of requestEvents(state, wantedCall(state, instanceId, request), lookup, checks))
          this.#writer.record(event);
        for (const event of this.#repeats.eventsFor(this.#writer.state, request.id))
          this.#writer.record(event);
      }
    }
  }
}
