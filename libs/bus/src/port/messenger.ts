import { setTimeout as sleep } from "node:timers/promises";
import { type HandOff, type Query, refusal, RefusedError } from "@reprise/contracts";
import { parseJson } from "@reprise/util/json";
import { giveWayIfLarge } from "@reprise/util/slicing";
import { z } from "zod";
import { type Bus, NoReplyError, type PublishOptions } from "./port.ts";

const QUERY_TIMEOUT_MS = 30_000;
const RESPONDER_POLL_MS = 50;

export const handOffEnvelope = z.object({
  version: z.number(),
  message: z.unknown(),
  traceparent: z.string().optional(),
});

/** A request's own fields stand beside this one. */
export const requestEnvelope = z.looseObject({ traceparent: z.string().optional() });

const replyEnvelope = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("reply"), reply: z.unknown() }),
  z.object({ kind: z.literal("refusal"), refusal }),
  z.object({ kind: z.literal("fault"), message: z.string() }),
]);
export type ReplyEnvelope = z.infer<typeof replyEnvelope>;

export interface AskOptions {
  readonly timeoutMs?: number;
  /** How long to wait for a service that is still starting. */
  readonly retryForMs?: number;
}

/** Sends the typed messages of the contracts over the port. */
export class Messenger {
  readonly #bus: Bus;
  readonly #traceparent: () => string | undefined;

  /** `traceparent` names the sender's span, where traces are kept. */
  constructor(bus: Bus, traceparent: () => string | undefined = () => undefined) {
    this.#bus = bus;
    this.#traceparent = traceparent;
  }

  async handOff<Message extends { tenant: string }>(
    handOff: HandOff<Message>,
    message: NoInfer<Message>,
    options: PublishOptions = {},
  ): Promise<{ duplicate: boolean }> {
    await giveWayIfLarge(message);
    return this.#bus.queues.publish(
      handOff.topic,
      message.tenant,
      this.#payloadOf(handOff, message),
      options,
    );
  }

  /** See `Queues.handleHere`. `lease` is the id of the hand-off that the caller leaves unacknowledged meanwhile. */
  handleHere<Message extends { tenant: string }>(
    handOff: HandOff<Message>,
    message: NoInfer<Message>,
    lease: string,
  ): Promise<void> | undefined {
    const payload = this.#payloadOf(handOff, message);
    return this.#bus.queues.handleHere(handOff.topic, { id: lease, tenant: message.tenant, payload });
  }

  /** Throws `RefusedError` if the responder refused, and `NoReplyError` if there was none. */
  async ask<Request extends { tenant: string }, Reply>(
    query: Query<Request, Reply>,
    request: NoInfer<Request>,
    options: AskOptions = {},
  ): Promise<Reply> {
    const text = await this.#request(query.name, request, options);
    await giveWayIfLarge(text);
    const envelope = replyEnvelope.parse(parseJson(text));
    await giveWayIfLarge(text);
    switch (envelope.kind) {
      case "reply":
        return query.reply.parse(envelope.reply);
      case "refusal":
        throw new RefusedError(envelope.refusal.code, envelope.refusal.message);
      case "fault":
        throw new Error(`${query.name} failed: ${envelope.message}`);
    }
  }

  #payloadOf({ version }: { version: number }, message: object): string {
    return JSON.stringify({ version, message, traceparent: this.#traceparent() });
  }

  async #request(name: string, request: { tenant: string }, options: AskOptions): Promise<string> {
    const { timeoutMs = QUERY_TIMEOUT_MS, retryForMs = 0 } = options;
    const deadline = Date.now() + retryForMs;
    await giveWayIfLarge(request);
    const payload = JSON.stringify({ ...request, traceparent: this.#traceparent() });
    for (;;) {
      try {
        return await this.#bus.signals.request(name, request.tenant, payload, { timeoutMs });
      } catch (error) {
        const isStarting = error instanceof NoReplyError && error.reason === "no_responder";
        if (!isStarting || Date.now() >= deadline) throw error;
        await sleep(RESPONDER_POLL_MS);
      }
    }
  }
}
