import type { ChatProgress, ChatReply } from "@reprise/contracts";
import { HEARTBEAT, serverSentEvent } from "../routing/streams.ts";
import type { Chats, SentMessage } from "./chats.ts";

type Progress = AsyncIterable<ChatProgress | undefined>;

export async function* serverSentEvents(progress: Progress): AsyncGenerator<string> {
  for await (const item of progress) {
    yield item ? serverSentEvent(item.type, item, "index" in item ? item.index : undefined) : HEARTBEAT;
  }
}

/** One message's events, and then the reply that a caller without a stream would have had. */
export async function* progressOfMessage(chats: Chats, sent: SentMessage, signal: AbortSignal): Progress {
  const { conversation, message } = sent;
  const isDue = (reply: ChatReply): boolean =>
    reply.pending.length > 0 || (reply.message === message && reply.endedAt !== undefined);
  const from = conversation.events.findIndex((event) => event.message === message);
  for await (const item of chats.progress(conversation, from, signal)) {
    if (item?.type !== "reply") {
      if (item === undefined || item.message === message) yield item;
    } else if (isDue(item.reply)) {
      const isOwn = item.reply.message === message;
      yield isOwn ? item : { type: "reply", reply: await chats.reply(sent, { waitMs: 0, signal }) };
      return;
    }
  }
}
