import { Controller, Inject } from "@nestjs/common";
import { chatReply, chatRequest, conversationPage, conversationView, modelListing } from "@reprise/contracts";
import { currentMessage } from "@reprise/conversations";
import { z } from "zod";
import {
  afterIndex,
  idempotency,
  lastEventId,
  pageSize,
  waiting,
  wholeNumber,
} from "../routing/parameters.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { EVENT_STREAM, sendStream } from "../routing/streams.ts";
import { Chats } from "./chats.ts";
import { progressOfMessage, serverSentEvents } from "./progress-stream.ts";

const SEND_WAIT_MS = 3_600_000;
const CONVERSATIONS_PER_PAGE = 50;
const CONVERSATIONS_PER_PAGE_MAX = 200;

const ofConversation = z.object({ conversation: z.string().max(256) });
const ofMessage = ofConversation.extend({ message: z.string().max(256) });
const chatWaiting = z.object({
  wait: waiting.shape.wait.describe(
    "Holds the reply until it is final or needs a decision, for at most this many milliseconds",
  ),
});

const models = route({
  method: "GET",
  path: "/v1/models",
  role: "agent",
  summary: "The models that answer chat, and the categories of a message",
  reply: modelListing,
});

const send = route({
  method: "POST",
  path: "/v1/chat",
  role: "agent",
  summary: "Puts a message to a model. With Accept: text/event-stream, shows its progress before the reply",
  query: chatWaiting,
  headers: idempotency,
  body: chatRequest,
  reply: chatReply,
  streams: EVENT_STREAM,
});

const list = route({
  method: "GET",
  path: "/v1/chat",
  role: "agent",
  summary: "Lists the conversations that the caller may read, newest first",
  query: z.object({
    cursor: wholeNumber.optional(),
    limit: pageSize(CONVERSATIONS_PER_PAGE, CONVERSATIONS_PER_PAGE_MAX),
  }),
  reply: conversationPage,
});

const view = route({
  method: "GET",
  path: "/v1/chat/:conversation",
  role: "agent",
  summary: "A conversation's messages, each with its reply",
  params: ofConversation,
  reply: conversationView,
});

const reply = route({
  method: "GET",
  path: "/v1/chat/:conversation/messages/:message",
  role: "agent",
  summary: "The reply to one message, as far as there is one",
  params: ofMessage,
  query: chatWaiting.extend({ until: z.enum(["idle", "ended"]).optional() }),
  reply: chatReply,
});

const stop = route({
  method: "POST",
  path: "/v1/chat/:conversation/messages/:message/stop",
  role: "agent",
  unmetered: true,
  idempotent: true,
  summary: "Asks for a reply to stop: its request to a model is broken off, and its run is aborted",
  params: ofMessage,
  reply: chatReply,
  status: 202,
});

const events = route({
  method: "GET",
  path: "/v1/chat/:conversation/events",
  role: "agent",
  summary: "A conversation's events as they happen, until every message has its reply",
  params: ofConversation,
  query: z.object({ after: afterIndex }),
  headers: lastEventId,
  streams: EVENT_STREAM,
});

const remove = route({
  method: "DELETE",
  path: "/v1/chat/:conversation",
  role: "agent",
  summary: "Deletes a conversation. Its runs stay",
  params: ofConversation,
  reply: z.object({ id: z.string() }),
});

@Controller()
export class ChatController {
  constructor(@Inject(Chats) private readonly chats: Chats) {}

  @Route(models)
  async models(): Promise<Reply<typeof models>> {
    return this.chats.models();
  }

  @Route(send)
  async send({ who, body, query, headers, signal, request, response }: Call<typeof send>): Promise<void> {
    const sent = await this.chats.send(who, body, headers["idempotency-key"], signal);
    if (request.accepts("application/json", EVENT_STREAM) === EVENT_STREAM) {
      await sendStream(response, EVENT_STREAM, serverSentEvents(progressOfMessage(this.chats, sent, signal)));
    } else {
      response.json(await this.chats.reply(sent, { waitMs: query.wait ?? SEND_WAIT_MS, signal }));
    }
  }

  @Route(list)
  list({ who, query }: Call<typeof list>): Promise<Reply<typeof list>> {
    return this.chats.list(who, query.limit, query.cursor);
  }

  @Route(view)
  view({ who, params }: Call<typeof view>): Promise<Reply<typeof view>> {
    return this.chats.view(who, params.conversation);
  }

  @Route(reply)
  async reply({ who, params, query, signal }: Call<typeof reply>): Promise<Reply<typeof reply>> {
    const conversation = await this.chats.find(who, params.conversation, "read");
    const wait = { waitMs: query.wait ?? 0, until: query.until, signal };
    return this.chats.reply({ conversation, message: params.message }, wait);
  }

  @Route(stop)
  stop({ who, params, signal }: Call<typeof stop>): Promise<Reply<typeof stop>> {
    return this.chats.stop(who, params.conversation, params.message, signal);
  }

  @Route(events)
  async events({ who, params, query, headers, signal, response }: Call<typeof events>): Promise<void> {
    const conversation = await this.chats.find(who, params.conversation, "read");
    const from = (headers["last-event-id"] ?? query.after) + 1;
    // Tells an EventSource to stop reconnecting.
    if (from >= conversation.events.length && !currentMessage(conversation.state)) response.status(204).end();
    else
      await sendStream(
        response,
        EVENT_STREAM,
        serverSentEvents(this.chats.progress(conversation, from, signal)),
      );
  }

  @Route(remove)
  async remove({ who, params }: Call<typeof remove>): Promise<Reply<typeof remove>> {
    await this.chats.remove(who, params.conversation);
    return { id: params.conversation };
  }
}
