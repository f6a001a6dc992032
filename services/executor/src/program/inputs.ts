// Which journal entries a program is given, and in what order. Live runs, resumes and audits all go through here.
import { type EventOf, hasBehavior, type Plan, type RunEvent, UTC } from "@reprise/contracts";
import { type RunState, taskListOf } from "@reprise/run";
import type { CallEdit, GuestInput, GuestState } from "@reprise/sandbox";

/** The run's own program. An injected task runs in another instance, named after its command. */
export const MAIN = "";

export interface InstanceInput {
  readonly instanceId: string;
  readonly input: GuestInput;
}

export function callId(instanceId: string, requestId: string): string {
  return instanceId === MAIN ? requestId : `${instanceId}.${requestId}`;
}

export function splitCallId(id: string): { instanceId: string; request: string } {
  const dot = id.lastIndexOf(".");
  return { instanceId: id.slice(0, Math.max(dot, 0)), request: id.slice(dot + 1) };
}

function guestState(state: RunState): GuestState {
  return { messages: state.messages.toArray(), context: state.context };
}

function editOf({ calls }: RunState, id: string): CallEdit | undefined {
  const call = calls.get(id);
  return call?.requestedArgs && { tool: call.tool, args: call.args, requestedArgs: call.requestedArgs };
}

function start(instanceId: string, plan: Plan | undefined, state: RunState, now: number): InstanceInput[] {
  if (!plan) return [];
  const { args, options } = state.submission;
  const holdAtLayers = instanceId === MAIN && options.mode !== "auto";
  const seed = `${state.seed}${instanceId}`;
  const { parallel } = options;
  const { runtime } = state;
  const timeZone = (hasBehavior(runtime, "timeZones") && state.submission.timeZone) || UTC;
  return [
    {
      instanceId,
      input: {
        kind: "start",
        now,
        plan,
        args,
        seed,
        runtime,
        timeZone,
        holdAtLayers,
        parallel,
        state: guestState(state),
      },
    },
  ];
}

function commandInputs(
  { command, plan, at: now }: EventOf<"command.accepted">,
  state: RunState,
): GuestInput[] {
  if (command.type === "update_state") return [{ kind: "state", now, state: guestState(state) }];
  return plan && taskListOf(state) ? [{ kind: "revise", now, plan }] : [];
}

/** `state` is the state just after the event. */
export function inputsFor(event: RunEvent, state: RunState): InstanceInput[] {
  if (state.outcome || state.seed === undefined) return [];
  const now = event.at;
  const toMain = (...inputs: GuestInput[]): InstanceInput[] =>
    inputs.map((input) => ({ instanceId: MAIN, input }));
  const toCaller = (call: string, make: (id: string) => GuestInput): InstanceInput[] => {
    const { instanceId, request } = splitCallId(call);
    // The timers and questions that an injected task left behind are dropped, as a program's are.
    return instanceId === MAIN || state.injections.has(instanceId)
      ? [{ instanceId, input: make(request) }]
      : [];
  };
  // Tasks that were injected into a program start at its next layer boundary.
  const holdForInjections = (): InstanceInput[] =>
    state.injections.isEmpty() ? [] : toMain({ kind: "hold", now });

  switch (event.type) {
    case "run.started":
      return [...start(MAIN, state.plans.at(-1), state, now), ...holdForInjections()];
    case "call.settled":
      return toCaller(event.call, (id) => ({
        kind: "settle",
        now,
        id,
        outcome: event.outcome,
        edit: editOf(state, event.call),
      }));
    case "timer.fired":
      return toCaller(event.call, (id) => ({ kind: "fire", now, id }));
    case "capability.pinned":
      return toCaller(event.call, (id) => ({ kind: "load", now, id, plan: event.plan, args: event.args }));
    case "layer.entered":
      return toMain({ kind: "proceed", now });
    case "command.accepted":
      return state.injections.has(event.id) ? holdForInjections() : toMain(...commandInputs(event, state));
    case "injection.started":
      return start(event.id, state.injections.get(event.id)?.plan, state, now);
    case "injection.ended":
      return toMain({ kind: "state", now, state: guestState(state) });
    default:
      return [];
  }
}

/** These run none of the code that follows a call, so a guest takes them even while it is held or paused. */
export function isSteering({ kind }: GuestInput): boolean {
  return kind === "proceed" || kind === "state" || kind === "revise" || kind === "hold";
}
