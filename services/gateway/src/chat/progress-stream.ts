import type { ChatProgress, ChatReply } from "@reprise/contracts";
import type { Chats, Sent } from "./chats.ts";

type Progress = AsyncIterable<ChatProgress | undefined>;

/** Only events of the log have an id, so only they move a client's `Last-Event-ID`. */
export async function* serverSentEvents(progress: Progress): AsyncGenerator<string> {
  for await (const item of progress) {
    const id = item && "index" in item ? `id: ${item.index}\n` : "";
    yield item ? `${id}event: ${item.type}\ndata: ${JSON.stringify(item)}\n\n` : ": waiting\n\n";
  }
}

/** One message's events, and then the reply that a caller without a stream would have had. */
export async function* progressOfMessage(chats: Chats, sent: Sent, signal: AbortSignal): Progress {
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
