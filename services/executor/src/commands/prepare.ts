// The slow part of a decision or a command, done before the pure decision on it.
import { type Messenger, NoReplyError } from "@reprise/bus";
import { type Refusal, RefusedError, type RunEvent } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import type { Compiler } from "@reprise/platform/compiling";
import {
  type CommandRequest,
  decideAnswer,
  decideCommand,
  decideModelOutcome,
  revisionFor,
  type RunState,
} from "@reprise/run";
import { sameJson } from "@reprise/util/json";
import type { Steering } from "../lifecycle/holder-query.ts";
import { needOfCommand } from "../replanning/needs.ts";
import { proposeOnRequest, proposeUnasked } from "../replanning/propose.ts";
import { releaseCovered } from "./release-covered.ts";
import { remember } from "./remember.ts";

export interface PrepareDependencies {
  readonly control: Control;
  readonly messenger: Messenger;
  readonly compiler: Compiler;
}

/** Gives the entries to append, or nothing if the run has moved on in a way that calls for preparing again. */
export type Decide = (state: RunState, now: number) => readonly RunEvent[] | undefined;

/** Whether it changes tasks, and so must be judged against a program that is not in the middle of a turn. */
export function changesTasks(steering: Steering): boolean {
  return (
    steering.kind === "command" &&
    !["abort", "pause", "resume", "update_state"].includes(steering.command.type)
  );
}

async function prepareAnswer(
  control: Control,
  before: RunState,
  request: Extract<Steering, { kind: "answer" }>,
): Promise<Decide> {
  const decide: Decide = (state, now) => {
    const decided = decideAnswer(state, request, now);
    // The gateway reads the refusal off the journal, which shows what won instead.
    if (decided.kind !== "accepted" || decided.events.length === 0) return [];
    return [...decided.events, ...releaseCovered(state, request, decided.events, now)];
  };
  // The policy first, or the run's next call would ask again.
  if (request.answer.remember && decide(before, Date.now())?.length) await remember(control, before, request);
  return decide;
}

async function complete(
  dependencies: PrepareDependencies,
  state: RunState,
  request: CommandRequest,
): Promise<CommandRequest> {
  const { command } = request;
  if (command.type === "replan" && !command.tasks) {
    return {
      ...request,
      proposal: await proposeOnRequest(dependencies.messenger, state, command.requirement),
    };
  }
  const need = needOfCommand(state, command);
  if (need) return { ...request, proposal: await proposeUnasked(dependencies.messenger, state, need) };
  const revision = revisionFor(state, command);
  if (revision.kind === "refused" || !revision.tasks) return request;
  const compiled = await dependencies.compiler.compile(state.submission, {
    kind: "tasks",
    tasks: [...revision.tasks],
  });
  if (compiled.kind === "refused") throw new RefusedError("invalid_command", compiled.error.message);
  return { ...request, plan: compiled.plan };
}

async function prepareCommand(
  dependencies: PrepareDependencies,
  before: RunState,
  bare: CommandRequest,
): Promise<Decide> {
  let request = bare;
  let failure: Refusal | undefined;
  try {
    if (!before.outcome && !before.commands.has(bare.id))
      request = await complete(dependencies, before, bare);
  } catch (error) {
    if (error instanceof NoReplyError) throw error;
    // A service that is away comes back, but one that failed on this command would fail on it for ever.
    failure = {
      code: error instanceof RefusedError ? error.code : "unavailable",
      message: (error as Error).message,
    };
  }
  return (state, at) => {
    if (state.endedAt !== undefined || state.commands.has(bare.id)) return [];
    const decided = decideCommand(state, request, at);
    const refusal = decided.kind === "refused" ? decided.refusal : failure;
    if (refusal) return [{ type: "command.refused", at, ...bare, refusal }];
    const isStillRight = sameJson(revisionFor(state, bare.command), revisionFor(before, bare.command));
    return decided.kind === "accepted" && isStillRight ? decided.events : undefined;
  };
}

export function prepare(
  dependencies: PrepareDependencies,
  state: RunState,
  steering: Steering,
): Promise<Decide> {
  if (steering.kind === "answer") return prepareAnswer(dependencies.control, state, steering);
  if (steering.kind === "model")
    return Promise.resolve((latest, now) => decideModelOutcome(latest, steering, now));
  const { id, command, by, searches } = steering;
  return prepareCommand(dependencies, state, { id, command, by, searches });
}
