import type { Bus, Stop, Stored, Streams, Subject } from "@reprise/bus";
import { type ChatEvent, type ConversationRef, type ConversationSummary, nameOf } from "@reprise/contracts";
import { decodeBatch, encodeBatch } from "./batch.ts";
import { Conversation } from "./conversation.ts";
import { evolveConversation } from "./state.ts";
import { titleOf } from "./views.ts";

const TOPIC = "history.chat";
/** Holds ids alone, oldest first, so that a deleted conversation leaves none of its words behind. */
const INDEX_TOPIC = "history.chats";
const SCAN_CHUNK = 50;

export interface ListedConversation extends ConversationSummary {
  /** Where the next page starts. */
  readonly cursor: number;
  /** The run whose end it waits for. */
  readonly awaits?: string | undefined;
}

function subjectOf({ tenant, conversation }: ConversationRef): Subject {
  return { topic: TOPIC, tenant, key: conversation };
}

/** Reads and appends conversations on the event log. */
export class Conversations {
  readonly #streams: Streams;

  constructor(bus: Pick<Bus, "streams">) {
    this.#streams = bus.streams;
  }

  async load(ref: ConversationRef): Promise<Conversation> {
    const conversation = new Conversation(ref);
    for (const stored of await this.#streams.read(subjectOf(ref))) conversation.absorb(stored);
    return conversation;
  }

  /** All or nothing. Gives false, and changes nothing, if another writer came first. */
  async append(conversation: Conversation, events: readonly ChatEvent[], driver: string): Promise<boolean> {
    const { ref, sequence: after, state } = conversation;
    // The index entry leaves first: one without a conversation is passed over.
    if (after === 0) await this.#streams.append({ topic: INDEX_TOPIC, tenant: ref.tenant }, ref.conversation);
    const payload = encodeBatch(events, events.reduce(evolveConversation, state), driver);
    const appended = await this.#streams.append(subjectOf(ref), payload, { after });
    if (appended.kind === "conflict") return false;
    conversation.absorb({ sequence: appended.sequence, payload });
    return true;
  }

  /** Keeps a conversation up to date, and calls back after each batch. */
  follow(conversation: Conversation, onChange: () => void, onError: (error: unknown) => void): Stop {
    return this.#streams.follow(subjectOf(conversation.ref), conversation.sequence, (stored) => {
      try {
        conversation.absorb(stored);
      } catch (error) {
        return onError(error);
      }
      onChange();
    });
  }

  /** Aborts once someone asks for the message to stop. It leaves the conversation as it was read. */
  watchForStop({ ref, sequence }: Conversation, message: string): { signal: AbortSignal } & AsyncDisposable {
    const stopping = new AbortController();
    const unfollow = this.#streams.follow(subjectOf(ref), sequence, ({ payload }) => {
      const { events } = decodeBatch(payload);
      if (events.some((event) => event.type === "stop.requested" && event.message === message))
        stopping.abort();
    });
    return { signal: stopping.signal, [Symbol.asyncDispose]: unfollow };
  }

  /** Newest first, from before a cursor. */
  async *list(tenant: string, cursor?: number): AsyncGenerator<ListedConversation> {
    const seen = new Set<string>();
    let entries: Stored[];
    let before = cursor;
    do {
      const range = { before, limit: SCAN_CHUNK };
      entries = await this.#streams.readBackwards({ topic: INDEX_TOPIC, tenant }, range);
      before = entries.at(-1)?.sequence;
      for (const listed of await Promise.all(entries.map((entry) => this.#summarize(tenant, entry)))) {
        if (!listed || seen.has(listed.id)) continue;
        seen.add(listed.id);
        yield listed;
      }
    } while (entries.length === SCAN_CHUNK);
  }

  /** Of every tenant: those in which a message has no reply yet. */
  async *unfinished(): AsyncGenerator<ConversationRef & Pick<ListedConversation, "awaits">> {
    for (const tenant of await this.#streams.tenants(INDEX_TOPIC)) {
      for await (const { id, status, awaits } of this.list(tenant)) {
        if (status === "running") yield { tenant, conversation: id, awaits };
      }
    }
  }

  /** Its index entry goes too, or every listing and sweep would look for it for ever. */
  async remove(ref: ConversationRef): Promise<void> {
    await this.#streams.purge(subjectOf(ref));
    const index: Subject = { topic: INDEX_TOPIC, tenant: ref.tenant };
    await this.#streams.remove(index, { where: (id) => id === ref.conversation });
  }

  /** Removes the conversations whose last reply is older than `instant`, and says how many. */
  async removeIdleSince(tenant: string, instant: number): Promise<number> {
    const index: Subject = { topic: INDEX_TOPIC, tenant };
    let removed = 0;
    for await (const { id, status, updatedAt, cursor } of this.list(tenant)) {
      if (status === "running" || updatedAt >= instant) continue;
      await this.#streams.purge(subjectOf({ tenant, conversation: id }));
      await this.#streams.remove(index, { after: cursor - 1, before: cursor + 1 });
      removed += 1;
    }
    return removed;
  }

  async #summarize(tenant: string, entry: Stored): Promise<ListedConversation | undefined> {
    const subject = subjectOf({ tenant, conversation: entry.payload });
    const [[first], last] = await Promise.all([
      this.#streams.read(subject, { limit: 1 }),
      this.#streams.last(subject),
    ]);
    const opening = first && decodeBatch(first.payload).events[0];
    if (opening?.type !== "message.received" || !last) return undefined;
    const { status, awaits, events } = decodeBatch(last.payload);
    return {
      id: entry.payload,
      title: titleOf(opening.text),
      owner: opening.by.id,
      ownerName: nameOf(opening.by),
      status,
      createdAt: opening.at,
      updatedAt: events.at(-1)?.at ?? opening.at,
      cursor: entry.sequence,
      awaits,
    };
  }
}
