import { hash } from "node:crypto";
import type { Bus, Messenger } from "@reprise/bus";
import type { Config } from "@reprise/config";
import {
  type ChatDecision,
  type ChatProgress,
  type ChatReply,
  type ChatRequest,
  conversationId,
  type ConversationPage,
  type ConversationSummary,
  type ConversationView,
  handOffs,
  type ModelListing,
  nameOf,
  type Principal,
  RefusedError,
} from "@reprise/contracts";
import type { Control } from "@reprise/control";
import {
  awaitedRun,
  type Conversation,
  Conversations,
  conversationViewOf,
  currentMessage,
  eventViewOf,
  type ListedConversation,
  type MessageState,
  ownerOf,
  replyOf,
} from "@reprise/conversations";
import { type Journals, unlessErased } from "@reprise/journal";
import { canonicalJson } from "@reprise/util/json";
import { type ConversationUse, mayUse, ROLE_FOR_OTHERS, withRoleAtMost } from "../access/permissions.ts";
import type { QuotaEnforcer } from "../quotas/quota-enforcer.ts";
import { HEARTBEAT_MS } from "../routing/streams.ts";
import { flagChangedTools } from "../runs/changed-tools.ts";
import { runIdFor } from "../runs/submission.ts";
import { decisionsOf, LiveConversation } from "./live-conversation.ts";

/** How long a hand-off may take to show in its conversation. */
const HAND_OFF_WAIT_MS = 30_000;
const MESSAGES_MAX = 200;
const UNANSWERED_MAX = 8;

const NO_MODEL =
  "No model is configured. Add one to the configuration file, such as " +
  'models: { local: { url: "http://127.0.0.1:11434/v1", model: "qwen3" } }, and start Reprise again.';

interface ChatWait {
  readonly waitMs: number;
  readonly signal: AbortSignal;
  /** `ended` also waits through decisions. */
  readonly until?: "idle" | "ended" | undefined;
}

/** A message, and a copy of its conversation that may not show it yet. */
export interface SentMessage {
  readonly conversation: Conversation;
  readonly message: string;
}

function findMessage({ state }: Conversation, id: string): MessageState | undefined {
  return state.find((message) => message.id === id);
}

function checkRoom({ state }: Conversation): void {
  if (state.length >= MESSAGES_MAX) {
    throw new RefusedError("too_large", `A conversation holds ${MESSAGES_MAX} messages. Start another.`);
  }
  if (state.filter(({ ended }) => !ended).length >= UNANSWERED_MAX) {
    throw new RefusedError(
      "not_finished",
      `${UNANSWERED_MAX} messages of this conversation have no reply yet.`,
    );
  }
}

function checkSameRequest(known: MessageState | undefined, digest: string): void {
  if (known === undefined || known.received.digest === digest) return;
  throw new RefusedError(
    "idempotency_conflict",
    "The idempotency key belongs to a different message. Use a new key.",
  );
}

interface Dependencies extends Pick<Config, "models" | "chat"> {
  readonly bus: Bus;
  readonly messenger: Messenger;
  readonly control: Control;
  readonly journals: Journals;
  readonly quotas: QuotaEnforcer;
}

/** Sends messages and reads conversations. The agent alone appends to them. */
export class Chats {
  readonly #conversations: Conversations;

  constructor(private readonly deps: Dependencies) {
    this.#conversations = new Conversations(deps.bus);
  }

  models(): ModelListing {
    const { models, chat } = this.deps;
    const { reflexiveCategories, simpleCategories } = chat.classifier;
    const listed = Object.entries(models).map(([name, { model }]) => ({ name, model }));
    return {
      models: listed,
      categories: [...new Set([...reflexiveCategories, ...simpleCategories, ...Object.keys(chat.routing)])],
      notice: listed.length === 0 ? NO_MODEL : undefined,
    };
  }

  /** Resolves once the conversation holds the message. */
  async send(
    who: Principal,
    request: ChatRequest,
    key: string | undefined,
    signal: AbortSignal,
  ): Promise<SentMessage> {
    const { notice } = this.models();
    if (notice) throw new RefusedError("unavailable", notice);
    const { tenant } = who;
    const { conversation: named, ...asked } = request;
    const id = runIdFor(tenant, key && `message:${key}`);
    const conversation = await (named === undefined
      ? this.#toStart(who, key)
      : this.find(who, named, "change"));
    const digest = hash("sha256", canonicalJson(asked));
    if (!findMessage(conversation, id)) {
      checkRoom(conversation);
      await this.deps.quotas.admitData(tenant);
      const message = { ...asked, id, at: Date.now(), by: withRoleAtMost(who, "agent"), digest };
      await this.deps.messenger.handOff(handOffs.chatAsked, { ...conversation.ref, message });
      await this.#awaitApplied({ conversation, message: id }, signal);
    }
    checkSameRequest(findMessage(conversation, id), digest);
    return { conversation, message: id };
  }

  /** Gives the reply as it is now. A message that has ended stays as it is. */
  async stop(who: Principal, id: string, message: string, signal: AbortSignal): Promise<ChatReply> {
    const conversation = await this.find(who, id, "change");
    const reply = await this.reply({ conversation, message }, { waitMs: 0, signal });
    if (reply.endedAt === undefined)
      await this.deps.messenger.handOff(handOffs.chatStopped, { ...conversation.ref, message, by: who });
    return reply;
  }

  /** The same words whether it is another tenant's, another key's or nobody's. */
  async find(who: Principal, id: string, use: ConversationUse): Promise<Conversation> {
    const isWellFormed = conversationId.safeParse(id).success;
    const conversation = isWellFormed
      ? await this.#conversations.load({ tenant: who.tenant, conversation: id })
      : undefined;
    const owner = conversation && ownerOf(conversation.state);
    if (!conversation || owner === undefined || !mayUse(who, owner.id, "read"))
      throw new RefusedError("not_found", `There is no conversation ${JSON.stringify(id)}.`);
    if (mayUse(who, owner.id, use)) return conversation;
    throw new RefusedError(
      "forbidden",
      `The conversation belongs to ${nameOf(owner)}. Anyone else needs the role ${ROLE_FOR_OTHERS[use]} to ${use} it.`,
    );
  }

  async reply(
    { conversation, message: id }: SentMessage,
    { waitMs, signal, until }: ChatWait,
  ): Promise<ChatReply> {
    const endsAt = Date.now() + waitMs;
    await using live = this.#follow(conversation);
    for (;;) {
      const decisions = await this.#flagged(conversation, await live.refresh());
      const message = findMessage(conversation, id);
      if (!message)
        throw new RefusedError("not_found", `The conversation has no message ${JSON.stringify(id)}.`);
      const reply = replyOf(conversation, message, decisions);
      const isDone = message.ended !== undefined || (until !== "ended" && reply.pending.length > 0);
      if (isDone || !(await live.untilChanged(endsAt - Date.now(), signal))) return reply;
    }
  }

  /** From the event at index `from` until no message is open. Gives `undefined` now and then while all is quiet. */
  async *progress(
    conversation: Conversation,
    from: number,
    signal: AbortSignal,
  ): AsyncGenerator<ChatProgress | undefined> {
    await using live = this.#follow(conversation);
    let index = from;
    let told = "";
    while (!signal.aborted) {
      const decisions = await this.#flagged(conversation, await live.refresh());
      for (let event = conversation.events[index]; event; event = conversation.events[(index += 1)]) {
        yield { index, ...eventViewOf(event) };
        const ended = event.type === "message.ended" && findMessage(conversation, event.message);
        if (ended) yield { type: "reply", reply: replyOf(conversation, ended, []) };
      }
      const current = currentMessage(conversation.state);
      if (!current) return;
      const reply = replyOf(conversation, current, decisions);
      const waitsFor = reply.pending.map(({ run, id }) => `${run}/${id}`).join();
      if (waitsFor !== told) yield { type: "reply", reply };
      told = waitsFor;
      if (!(await live.untilChanged(HEARTBEAT_MS, signal))) yield undefined;
    }
  }

  async view(who: Principal, id: string): Promise<ConversationView> {
    const conversation = await this.find(who, id, "read");
    const decisions = await this.#decisionsOf(who.tenant, awaitedRun(conversation.state));
    return conversationViewOf(conversation, await this.#flagged(conversation, decisions));
  }

  async list(who: Principal, limit: number, cursor: number | undefined): Promise<ConversationPage> {
    const { tenant } = who;
    const page: ListedConversation[] = [];
    let next: string | undefined;
    for await (const listed of this.#conversations.list(tenant, cursor)) {
      if (!mayUse(who, listed.owner, "read")) continue;
      if (page.length === limit) next = String(page.at(-1)?.cursor);
      if (next !== undefined) break;
      page.push(listed);
    }
    return { conversations: await Promise.all(page.map((listed) => this.#summary(tenant, listed))), next };
  }

  async remove(who: Principal, id: string): Promise<void> {
    const { ref, state } = await this.find(who, id, "change");
    if (currentMessage(state))
      throw new RefusedError("not_finished", "A message of this conversation has no reply yet.");
    await this.#conversations.remove(ref);
  }

  /** Idempotency keys are each caller's own, so that two callers who choose the same one never meet. */
  async #toStart({ tenant, id }: Principal, key: string | undefined): Promise<Conversation> {
    const load = (seed: string | undefined): Promise<Conversation> =>
      this.#conversations.load({ tenant, conversation: runIdFor(tenant, seed) });
    if (!key) return load(undefined);
    // Stored conversations may have an id made from the key alone, and a retry must not answer them twice.
    const stored = await load(`conversation:${key}`);
    return ownerOf(stored.state)?.id === id ? stored : load(JSON.stringify([id, key]));
  }

  #follow(conversation: Conversation): LiveConversation {
    return new LiveConversation(conversation, this.#conversations, this.deps.journals);
  }

  async #awaitApplied({ conversation, message }: SentMessage, signal: AbortSignal): Promise<void> {
    const endsAt = Date.now() + HAND_OFF_WAIT_MS;
    await using live = this.#follow(conversation);
    do {
      await live.refresh();
      if (findMessage(conversation, message)) return;
    } while (await live.untilChanged(endsAt - Date.now(), signal));
    throw new RefusedError(
      "unavailable",
      `The message is stored, and is answered in conversation ${conversation.ref.conversation} once an agent is free.`,
    );
  }

  async #summary(tenant: string, listed: ListedConversation): Promise<ConversationSummary> {
    const { id, title, owner, ownerName, status, createdAt, updatedAt, awaits } = listed;
    const needsDecision = (await this.#decisionsOf(tenant, awaits)).length > 0;
    return {
      id,
      title,
      owner,
      ownerName,
      status: needsDecision ? "needs_confirm" : status,
      createdAt,
      updatedAt,
    };
  }

  async #decisionsOf(tenant: string, run: string | undefined): Promise<ChatDecision[]> {
    if (run === undefined) return [];
    return decisionsOf(await this.deps.journals.load({ tenant, run }).catch(unlessErased));
  }

  async #flagged({ ref }: Conversation, decisions: ChatDecision[]): Promise<ChatDecision[]> {
    if (decisions.length === 0) return decisions;
    const catalogue = await this.deps.control.catalogue.current(ref.tenant);
    return decisions.map((decision) => ({ ...flagChangedTools(decision, catalogue), run: decision.run }));
  }
}
