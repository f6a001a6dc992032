// A conversation's state is the fold of its events.
import type {
  AntiLoopCause,
  CallResult,
  ChatEvent,
  ModelCall,
  Principal,
  StageRole,
} from "@reprise/contracts";
import type { JsonObject } from "@reprise/util/json";

export type ChatEventOf<Type extends ChatEvent["type"]> = Extract<ChatEvent, { type: Type }>;

type WithoutEnvelope<Event> = Event extends ChatEvent ? Omit<Event, "at" | "message"> : never;

/** An event of the current message, before it has a time. */
export type EventDraft = WithoutEnvelope<ChatEvent>;

export interface CallState extends ModelCall {
  readonly run?: string;
  readonly result?: CallResult;
}

/** One reply of a model. With no calls it is the stage's answer. */
export interface TurnState {
  readonly node: string;
  readonly model: string;
  readonly text: string;
  readonly calls: readonly CallState[];
  readonly isCut?: boolean | undefined;
  readonly providerFields?: JsonObject | undefined;
}

export interface StageState {
  readonly role: StageRole;
  readonly budget: number;
  readonly startedAt: number;
  readonly updatedAt: number;
  readonly turns: readonly TurnState[];
  /** `turn` is the index of the turn that the node did not give. */
  readonly failures: readonly { readonly node: string; readonly reason: string; readonly turn: number }[];
  readonly stopped?: AntiLoopCause;
  readonly ended?: ChatEventOf<"stage.ended">;
}

export interface MessageState {
  readonly id: string;
  readonly received: ChatEventOf<"message.received">;
  /** The tools that were found for it, once they have been looked for. */
  readonly found?: readonly string[];
  readonly stages: readonly StageState[];
  readonly stoppedBy?: Principal;
  readonly ended?: ChatEventOf<"message.ended">;
}

/** Its messages, in the order in which they came and are answered. */
export type ConversationState = readonly MessageState[];

/** The message that is being answered. Any after it are queued. */
export function currentMessage(state: ConversationState): MessageState | undefined {
  return state.find(({ ended }) => !ended);
}

/** Whoever sent the first message. */
export function ownerOf(state: ConversationState): Principal | undefined {
  return state[0]?.received.by;
}

export function callsOf(stage: StageState): CallState[] {
  return stage.turns.flatMap(({ calls }) => calls);
}

/** Calls go one at a time, in order. */
export function openCall(stage: StageState | undefined): CallState | undefined {
  return stage?.turns.at(-1)?.calls.find(({ result }) => !result);
}

/** The run whose end the conversation waits for. */
export function awaitedRun(state: ConversationState): string | undefined {
  return openCall(currentMessage(state)?.stages.at(-1))?.run;
}

export function answerOf(stage: StageState): TurnState | undefined {
  return stage.turns.find(({ calls }) => calls.length === 0);
}

/** The latest answer that any of the stages gave. */
export function lastAnswerOf(stages: readonly StageState[]): TurnState | undefined {
  return stages.flatMap((stage) => answerOf(stage) ?? []).at(-1);
}

function withOpenCall(stage: StageState, change: Partial<CallState>): StageState {
  const open = openCall(stage);
  const turns = stage.turns.map((turn) => ({
    ...turn,
    calls: turn.calls.map((call) => (call === open ? { ...call, ...change } : call)),
  }));
  return { ...stage, turns };
}

function evolveStage(stage: StageState, event: ChatEvent): StageState {
  switch (event.type) {
    case "node.failed": {
      const failure = { node: event.node, reason: event.reason, turn: stage.turns.length };
      return { ...stage, failures: [...stage.failures, failure] };
    }
    case "model.replied": {
      const { node, model, text, calls, isCut, providerFields } = event;
      return { ...stage, turns: [...stage.turns, { node, model, text, calls, isCut, providerFields }] };
    }
    case "call.started":
      return withOpenCall(stage, { run: event.run });
    case "call.ended":
      return withOpenCall(stage, { result: event.result });
    case "loop.stopped":
      return { ...stage, stopped: event.cause };
    case "stage.ended":
      return { ...stage, ended: event };
    default:
      return stage;
  }
}

function evolveMessage(message: MessageState, event: ChatEvent): MessageState {
  const { stages } = message;
  switch (event.type) {
    case "stop.requested":
      return { ...message, stoppedBy: event.by };
    case "tools.found":
      return { ...message, found: event.tools };
    case "stage.started": {
      const { role, budget, at } = event;
      const stage = { role, budget, startedAt: at, updatedAt: at, turns: [], failures: [] };
      return { ...message, stages: [...stages, stage] };
    }
    case "message.ended":
      return { ...message, ended: event };
    default: {
      const stage = stages.at(-1);
      if (!stage) return message;
      return { ...message, stages: stages.with(-1, { ...evolveStage(stage, event), updatedAt: event.at }) };
    }
  }
}

export function evolveConversation(state: ConversationState, event: ChatEvent): ConversationState {
  if (event.type === "message.received")
    return [...state, { id: event.message, received: event, stages: [] }];
  return state.map((message) => (message.id === event.message ? evolveMessage(message, event) : message));
}
