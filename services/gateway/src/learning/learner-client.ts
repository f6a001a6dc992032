import type { AskOptions, Messenger } from "@reprise/bus";
import type { Query } from "@reprise/contracts";

/** How long after the gateway's own start a learner that has not yet answered is taken to be starting. */
const STARTING_MS = 30_000;
/** Enough for a replica to take over from another. */
const AWAY_WAIT_MS = 250;
const TIMEOUT_MS = 45_000;

/** Asks the learner. It retries for long while the learner may be starting, and only briefly after that. */
export class LearnerClient {
  readonly #messenger: Messenger;
  readonly #awayRetryMs: number;
  #startingUntil: number;

  constructor({ messenger }: { readonly messenger: Messenger }, startingMs: number = STARTING_MS) {
    this.#messenger = messenger;
    this.#awayRetryMs = Math.min(AWAY_WAIT_MS, startingMs);
    this.#startingUntil = Date.now() + startingMs;
  }

  /** Throws `NoReplyError`, which a route answers with 503, if the learner is away. */
  async ask<Request extends { tenant: string }, Reply>(
    query: Query<Request, Reply>,
    request: NoInfer<Request>,
    options: AskOptions = {},
  ): Promise<Reply> {
    const retryForMs = Math.max(this.#awayRetryMs, this.#startingUntil - Date.now());
    const reply = await this.#messenger.ask(query, request, {
      timeoutMs: TIMEOUT_MS,
      retryForMs,
      ...options,
    });
    this.#startingUntil = 0;
    return reply;
  }
}
