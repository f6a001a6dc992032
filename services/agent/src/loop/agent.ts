// Carries conversations forward. It keeps nothing between hand-offs, so any replica can take any of them.
import { type Bus, type Messenger, NoReplyError } from "@reprise/bus";
import type { Config } from "@reprise/config";
import {
  type ChatEvent,
  type ChatMessage,
  type ConversationRef,
  handOffs,
  type Principal,
  RefusedError,
} from "@reprise/contracts";
import {
  type Conversation,
  Conversations,
  currentMessage,
  type EventDraft,
  type MessageState,
} from "@reprise/conversations";
import type { Logger } from "@reprise/platform/logging";
import type { HandOffDelivery } from "@reprise/platform/nest";
import { Classifier } from "./classifier.ts";
import { decide, type Step } from "./decide.ts";
import type { StepRunner } from "./step-runner.ts";

const ATTEMPTS_MAX = 10;
/** The driver of a conversation that any hand-off may take. */
const NOBODY = "";
const INTERRUPTED = "interrupted";
const GAVE_UP: EventDraft = {
  type: "message.ended",
  status: "failed",
  text: "",
  error: "Reprise failed. Its log has the cause.",
};

type Delivery = Pick<HandOffDelivery, "id" | "attempt" | "stopping">;

/** Messages and stops can arrive at any time. Every other event is a step. */
function stepsTaken({ events }: Conversation): number {
  return events.filter(({ type }) => type !== "message.received" && type !== "stop.requested").length;
}

function isTransient(error: unknown): boolean {
  return error instanceof NoReplyError || (error instanceof RefusedError && error.code === "unavailable");
}

interface Dependencies extends Pick<Config, "models" | "chat"> {
  readonly bus: Bus;
  readonly messenger: Messenger;
  readonly logger: Logger;
  readonly steps: StepRunner;
}

export class Agent {
  readonly #conversations: Conversations;
  readonly #classifier: Classifier;

  constructor(private readonly deps: Dependencies) {
    this.#conversations = new Conversations(deps.bus);
    this.#classifier = new Classifier(deps.chat.classifier);
  }

  /** Takes a message in. Answering it is another hand-off, so that busy models never keep a message out. */
  async receive(ref: ConversationRef, message: ChatMessage): Promise<void> {
    const { id, at, text, category, by, digest } = message;
    const classified = this.#classifier.classify(message);
    const event: ChatEvent = {
      type: "message.received",
      at,
      message: id,
      text,
      category,
      ...classified,
      by,
      digest,
    };
    let conversation = await this.#conversations.load(ref);
    while (!conversation.state.some((known) => known.id === id)) {
      const driver = currentMessage(conversation.state) ? conversation.driver : NOBODY;
      if (await this.#conversations.append(conversation, [event], driver)) break;
      conversation = await this.#conversations.load(ref);
    }
    if (conversation.driver === NOBODY) await this.deps.messenger.handOff(handOffs.chatResumed, ref);
  }

  /** Notes the request, which the driver acts on. A conversation that waits for a run has none, so it is woken. */
  async stop(ref: ConversationRef, id: string, by: Principal): Promise<void> {
    const event: ChatEvent = { type: "stop.requested", at: Date.now(), message: id, by };
    for (;;) {
      const conversation = await this.#conversations.load(ref);
      const message = conversation.state.find((known) => known.id === id);
      if (!message || message.ended) return;
      if (message.stoppedBy || (await this.#conversations.append(conversation, [event], conversation.driver)))
        break;
    }
    await this.deps.messenger.handOff(handOffs.chatResumed, ref);
  }

  /**
   * Only the hand-off that took the last step takes the next, so that a model is not asked twice at once. But any
   * may find that an awaited run has ended, and it drives from there on. `isOrphaned` says that the driver is gone.
   */
  async resume(ref: ConversationRef, delivery: Delivery, isOrphaned: boolean): Promise<void> {
    const loaded = await this.#conversations.load(ref);
    let conversation = loaded;
    for (;;) {
      const message = currentMessage(conversation.state);
      const step = decide(conversation.state, this.deps);
      if (!message || !step) return;
      const { driver } = conversation;
      const isDriver = driver === delivery.id || driver === NOBODY || (isOrphaned && conversation === loaded);
      if (!isDriver && step.kind !== "await") return;
      delivery.stopping.throwIfAborted();
      const draft = await this.#take(step, conversation, message, delivery).catch((error: unknown) =>
        this.#giveUpOrRetry(error, ref, delivery),
      );
      if (!draft) return;
      conversation =
        draft === INTERRUPTED
          ? await this.#conversations.load(ref)
          : await this.#record(conversation, { ...draft, at: Date.now(), message: message.id }, delivery);
    }
  }

  /** A stop breaks off the request to a model. */
  async #take(
    step: Step,
    conversation: Conversation,
    message: MessageState,
    { stopping }: Delivery,
  ): Promise<EventDraft | typeof INTERRUPTED | undefined> {
    const { steps } = this.deps;
    if (step.kind !== "ask") return steps.take(step, conversation, message, stopping);
    await using stop = this.#conversations.watchForStop(conversation, message.id);
    try {
      return await steps.take(step, conversation, message, AbortSignal.any([stopping, stop.signal]));
    } catch (error) {
      if (stop.signal.aborted) return INTERRUPTED;
      throw error;
    }
  }

  /** A step that keeps failing ends its message, and holds up no other. */
  #giveUpOrRetry(error: unknown, ref: ConversationRef, { attempt, stopping }: Delivery): EventDraft {
    if (attempt < ATTEMPTS_MAX || stopping.aborted || isTransient(error)) throw error;
    this.deps.logger.error({ ...ref, err: error }, "Gave up on a message.");
    return GAVE_UP;
  }

  /** The event is dropped if another handler has taken the same step. */
  async #record(read: Conversation, event: ChatEvent, { id }: Delivery): Promise<Conversation> {
    const position = stepsTaken(read);
    let conversation = read;
    while (!(await this.#conversations.append(conversation, [event], id))) {
      conversation = await this.#conversations.load(read.ref);
      if (conversation.sequence === 0 || stepsTaken(conversation) !== position) break;
    }
    return conversation;
  }
}
