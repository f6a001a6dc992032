import type { Stop } from "@reprise/bus";
import type { ChatDecision } from "@reprise/contracts";
import { awaitedRun, type Conversation, type Conversations } from "@reprise/conversations";
import { type Journal, type Journals, unlessErased } from "@reprise/journal";
import { viewOf } from "@reprise/run";

interface Followed {
  readonly journal: Journal;
  readonly stop: Stop;
}

export function decisionsOf(journal: Journal | undefined): ChatDecision[] {
  if (!journal?.state.openDecisions.size) return [];
  return viewOf(journal.state).pending.map((decision) => ({ ...decision, run: journal.ref.run }));
}

/** Follows a conversation, and with it the run that it waits for, whose journal alone knows of decisions. */
export class LiveConversation implements AsyncDisposable {
  readonly conversation: Conversation;
  readonly #stop: Stop;
  #run: Followed | undefined;
  #change = Promise.withResolvers<void>();
  #fault: unknown;

  constructor(
    conversation: Conversation,
    conversations: Conversations,
    private readonly journals: Journals,
  ) {
    this.conversation = conversation;
    this.#stop = conversations.follow(conversation, this.#wake, this.#fail);
  }

  /** The open decisions. Whatever happens from the start of this call on ends the next `untilChanged`. */
  async refresh(): Promise<ChatDecision[]> {
    if (this.#fault !== undefined) throw this.#fault;
    this.#change = Promise.withResolvers();
    const { ref, state } = this.conversation;
    const run = awaitedRun(state);
    if (run !== this.#run?.journal.ref.run) {
      await this.#run?.stop();
      const journal =
        run === undefined
          ? undefined
          : await this.journals.load({ tenant: ref.tenant, run }).catch(unlessErased);
      this.#run = journal && { journal, stop: this.journals.follow(journal, this.#wake, this.#fail) };
    }
    return decisionsOf(this.#run?.journal);
  }

  /** Says whether there was a change, as opposed to the time being up or the caller leaving. */
  async untilChanged(timeoutMs: number, signal: AbortSignal): Promise<boolean> {
    if (timeoutMs <= 0 || signal.aborted) return false;
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const giveUp = (): void => resolve(false);
    const timer = setTimeout(giveUp, timeoutMs);
    signal.addEventListener("abort", giveUp);
    void this.#change.promise.then(() => resolve(true));
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.#stop(), this.#run?.stop()]);
  }

  readonly #wake = (): void => this.#change.resolve();

  readonly #fail = (error: unknown): void => {
    this.#fault = error;
    this.#wake();
  };
}
