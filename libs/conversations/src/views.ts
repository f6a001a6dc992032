import {
  type ChatDecision,
  type ChatEvent,
  type ChatReply,
  type ChatStage,
  type ChatStatus,
  type ConversationView,
  nameOf,
} from "@reprise/contracts";
import type { Conversation } from "./conversation.ts";
import {
  answerOf,
  awaitedRun,
  type CallState,
  callsOf,
  currentMessage,
  lastAnswerOf,
  type MessageState,
  ownerOf,
  type StageState,
} from "./state.ts";

const SUMMARY_CHARS_MAX = 500;
const TITLE_CHARS_MAX = 80;

const distinct = (names: readonly string[]): string[] => [...new Set(names)];

function shortened(text: string, charsMax: number): string {
  return text.length <= charsMax ? text : `${text.slice(0, charsMax - 1).toWellFormed()}…`;
}

export function titleOf(question: string): string {
  return shortened(question.trim().replace(/\s+/g, " "), TITLE_CHARS_MAX);
}

function toolsUsedBy({ tool, run, result }: CallState): string[] {
  if (run !== undefined) return [tool, ...(result?.tools ?? [])];
  return result?.outcome === "value" ? [tool] : [];
}

function callView({ tool, run, result }: CallState): ChatStage["calls"][number] {
  const edits = run === undefined ? undefined : result?.edits?.map(({ text }) => text);
  return { tool, run, outcome: result?.outcome, rejected: result?.isRejected, edits };
}

/** An event as callers see it. */
export function eventViewOf(event: ChatEvent): ChatEvent {
  if (event.type !== "model.replied") return event;
  const calls = event.calls.map((call) => ({ ...call, providerFields: undefined }));
  return { ...event, calls, providerFields: undefined };
}

function stageView(stage: StageState, message: MessageState): ChatStage {
  const { role, turns, stopped, ended } = stage;
  const isOver = ended !== undefined || message.ended !== undefined;
  const answer = answerOf(stage);
  const calls = callsOf(stage);
  const outcome = answer ? "completed" : "failed";
  return {
    role,
    status: isOver ? outcome : "running",
    node: turns.at(-1)?.node ?? null,
    model: turns.at(-1)?.model ?? null,
    // The answer that is asked for after a stop had no tools on offer.
    turns: turns.length - (stopped && answer ? 1 : 0),
    duration_ms: stage.updatedAt - stage.startedAt,
    tools_used: distinct(calls.flatMap(toolsUsedBy)),
    summary: shortened(ended?.text ?? "", SUMMARY_CHARS_MAX),
    anti_loop: stopped,
    calls: calls.map(callView),
    fallbacks: stage.failures.map(({ node, reason }) => ({ node, reason })),
    error: ended?.error,
  };
}

function statusOf(message: MessageState, isCurrent: boolean, needsDecision: boolean): ChatStatus {
  if (message.ended) return message.ended.status;
  if (!isCurrent) return "queued";
  return needsDecision ? "needs_confirm" : "running";
}

/** `decisions` are read from a run's journal, so that the conversation never holds a stale copy of them. */
export function replyOf(
  { ref, state }: Conversation,
  message: MessageState,
  decisions: readonly ChatDecision[],
): ChatReply {
  const { received, ended, stages, stoppedBy } = message;
  const awaited = ended ? undefined : awaitedRun(state);
  const pending = decisions.filter(({ run }) => run === awaited);
  const chain = stages.map((stage) => stageView(stage, message));
  const author = lastAnswerOf(stages) ?? stages.flatMap(({ turns }) => turns).at(-1);
  return {
    conversation: ref.conversation,
    message: message.id,
    question: received.text,
    category: received.category,
    status: statusOf(message, message === currentMessage(state), pending.length > 0),
    text: ended?.text ?? "",
    mode: received.mode,
    reason: received.reason,
    model: author?.model ?? null,
    provider: author?.node ?? null,
    turns: chain.reduce((sum, { turns }) => sum + turns, 0),
    tools_used: distinct(chain.flatMap((stage) => stage.tools_used)),
    anti_loop: stages.findLast(({ stopped }) => stopped)?.stopped,
    chain,
    pending,
    error: ended?.error,
    stoppedBy: stoppedBy && ended?.status !== "completed" ? nameOf(stoppedBy) : undefined,
    createdAt: received.at,
    endedAt: ended?.at,
  };
}

export function conversationViewOf(
  conversation: Conversation,
  decisions: readonly ChatDecision[],
): ConversationView {
  const { ref, state, events } = conversation;
  const messages = state.map((message) => replyOf(conversation, message, decisions));
  const shown = messages.find(({ endedAt }) => endedAt === undefined) ?? messages.at(-1);
  const owner = ownerOf(state);
  return {
    id: ref.conversation,
    title: titleOf(messages[0]?.question ?? ""),
    owner: owner?.id ?? "",
    ownerName: owner ? nameOf(owner) : "",
    status: shown?.status ?? "queued",
    createdAt: events[0]?.at ?? 0,
    updatedAt: events.at(-1)?.at ?? 0,
    messages,
    lastEvent: events.length - 1,
  };
}
