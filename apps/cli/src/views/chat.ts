import type { AntiLoopCause, ChatEvent, ChatReply, ConversationSummary } from "@reprise/contracts";
import { reviewOf } from "@reprise/review";
import {
  bold,
  clip,
  count,
  cyan,
  dim,
  indent,
  type Line,
  linesOf,
  red,
  table,
  yellow,
} from "../terminal/text.ts";
import { waitingLines } from "./decision.ts";
import { duration, relativeTime } from "./time.ts";

const DETAIL_CHARS = 100;

const STOPPED: Record<AntiLoopCause, string> = {
  repeated_call: "it repeated a call",
  tool_failures: "a tool kept failing",
  no_progress: "its turns brought nothing new",
  turn_budget: "it has used all its turns",
};

export function progressLines(event: ChatEvent): Line[] {
  switch (event.type) {
    case "message.received":
      return [dim(`${event.mode}: ${event.reason}`)];
    case "stage.started":
      return event.role === "answer" ? [] : [cyan(event.role)];
    case "node.failed":
      return indent([yellow(`${event.node}: ${event.reason}`)]);
    case "call.ended": {
      const { outcome, text } = event.result;
      return indent([[event.tool, " ", (outcome === "error" ? red : dim)(clip(text, DETAIL_CHARS))]]);
    }
    case "loop.stopped":
      return indent([yellow(`The model was stopped: ${STOPPED[event.cause]}.`)]);
    default:
      return [];
  }
}

/** Shown beside the answer, since a model may leave them out of it. */
export function editLines({ chain }: ChatReply): Line[] {
  return chain.flatMap(({ calls }) => calls.flatMap(({ edits = [] }) => edits.map((edit) => yellow(edit))));
}

/** Who answered, or what stands in the way. */
export function outcomeLines(reply: ChatReply, formatCommand: (command: string) => string): Line[] {
  const { conversation, provider, model, turns, createdAt, endedAt, error, pending } = reply;
  if (endedAt === undefined) {
    return [
      ...pending.flatMap((decision) =>
        waitingLines(reviewOf({ run: decision.run, decision }), formatCommand),
      ),
      `The chat then goes on by itself. See it with: ${formatCommand(`chat --show ${conversation}`)}`,
    ];
  }
  const author = provider === null ? [] : [`${provider} (${model})`];
  const facts = [
    ...author,
    count(turns, "turn"),
    duration(endedAt - createdAt),
    `conversation ${conversation}`,
  ];
  return [...(error ? [(reply.status === "failed" ? red : yellow)(error)] : []), dim(facts.join(", "))];
}

export function exchangeLines(reply: ChatReply): Line[] {
  const { question, text, error } = reply;
  return [
    ...linesOf(question).map((line) => bold(`> ${line}`)),
    ...editLines(reply),
    ...linesOf(text || (error ?? "")),
    "",
  ];
}

export function conversationLines(conversations: readonly ConversationSummary[]): Line[] {
  if (conversations.length === 0) return ["There are no conversations."];
  const hasSeveralOwners = new Set(conversations.map(({ owner }) => owner)).size > 1;
  return table(
    conversations.map(({ id, status, updatedAt, ownerName, title }) => [
      id,
      status,
      dim(relativeTime(updatedAt)),
      ...(hasSeveralOwners ? [dim(ownerName)] : []),
      title,
    ]),
  );
}
