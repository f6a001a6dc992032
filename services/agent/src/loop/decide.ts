// The model loop, as a pure choice of the next step from a conversation's state.
import type { ModelSettings } from "@reprise/config";
import { type CallResult, type ChatMode, nameOf, type Principal, type StageRole } from "@reprise/contracts";
import {
  answerOf,
  callsOf,
  type CallState,
  type ConversationState,
  currentMessage,
  type EventDraft,
  type MessageState,
  openCall,
  type StageState,
} from "@reprise/conversations";
import { failure, note } from "../tools/results.ts";
import { causeToStop, earlierWrite, hasFailedTooOften, isRepeat } from "./anti-loop.ts";
import { conclusionOf, findingsOf } from "./findings.ts";
import { nodesFor, nodesLeft } from "./routing.ts";

const ROLES: Record<ChatMode, readonly StageRole[]> = {
  simple: ["answer"],
  reflexive: ["research", "analysis", "review"],
};

const CUT = "The answer is cut short: the model reached its limit of tokens.";

export type Step =
  | { readonly kind: "record"; readonly event: EventDraft }
  | { readonly kind: "find_tools" }
  /** `isLast` says that no other node is left to ask for this turn. */
  | { readonly kind: "ask"; readonly node: string; readonly isLast: boolean }
  /** `position` counts the message's calls, and is what makes a run's id the same after a restart. */
  | { readonly kind: "call"; readonly call: CallState; readonly position: number }
  | { readonly kind: "await"; readonly tool: string; readonly run: string };

const record = (event: EventDraft): Step => ({ kind: "record", event });

/** A run that has begun is seen to its end, so that the conversation knows what it wrote. */
function decideStopped({ stages }: MessageState, by: Principal): Step {
  const { tool, run } = openCall(stages.at(-1)) ?? {};
  if (tool !== undefined && run !== undefined) return { kind: "await", tool, run };
  return record({ type: "message.ended", status: "failed", text: "", error: `Stopped by ${nameOf(by)}.` });
}

/** The result of a call that is not to be run. */
function skippedResult(message: MessageState, stage: StageState, call: CallState): CallResult | undefined {
  if (call.fault !== undefined) return failure(call.fault);
  if (isRepeat(stage, call)) return note("repeat", "Not run: you have made this very call already.");
  if (hasFailedTooOften(stage, call)) return failure("Not run: this tool has failed too often.");
  const earlier = earlierWrite(message.stages.slice(0, -1), call)?.result;
  if (!earlier) return undefined;
  const text = `Not run again: an earlier stage made this call, and it gave: ${earlier.text}`;
  return { ...note("reused", text), writes: "asked", edits: earlier.edits };
}

function decideCall(message: MessageState, stage: StageState, call: CallState): Step {
  const { tool, run } = call;
  if (run !== undefined) return { kind: "await", tool, run };
  const result = skippedResult(message, stage, call);
  if (result) return record({ type: "call.ended", tool, result });
  return { kind: "call", call, position: message.stages.flatMap(callsOf).indexOf(call) };
}

function failStage(stage: StageState): Step {
  const reasons = stage.failures
    .filter(({ turn }) => turn === stage.turns.length)
    .map(({ node, reason }) => `${node}: ${reason}`);
  const error = [`No model finished the ${stage.role} stage.`, ...reasons].join(" ");
  return record({ type: "stage.ended", text: findingsOf([stage]), error });
}

function decideInStage(message: MessageState, stage: StageState, settings: ModelSettings): Step {
  const call = openCall(stage);
  if (call) return decideCall(message, stage, call);
  const answer = answerOf(stage);
  if (answer)
    return record({ type: "stage.ended", text: answer.text, error: answer.isCut ? CUT : undefined });
  const cause = stage.stopped ? undefined : causeToStop(stage);
  if (cause) return record({ type: "loop.stopped", cause });
  const [node, ...others] = nodesLeft(nodesFor(settings, message.received.category), message, stage);
  return node === undefined ? failStage(stage) : { kind: "ask", node, isLast: others.length === 0 };
}

/** Nothing once every message has its reply. */
export function decide(state: ConversationState, settings: ModelSettings): Step | undefined {
  const message = currentMessage(state);
  if (!message) return undefined;
  if (message.stoppedBy) return decideStopped(message, message.stoppedBy);
  if (!message.found) return { kind: "find_tools" };
  const stage = message.stages.at(-1);
  if (stage && !stage.ended) return decideInStage(message, stage, settings);
  const role = ROLES[message.received.mode][message.stages.length];
  if (role) return record({ type: "stage.started", role, budget: settings.chat.turns[role] });
  return record({ type: "message.ended", ...conclusionOf(message.stages) });
}
