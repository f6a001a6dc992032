import { setMaxListeners } from "node:events";
import { type CustomTransportStrategy, type MessageHandler, Server } from "@nestjs/microservices";
import { type Bus, type Delivery, handOffEnvelope, type ReplyEnvelope, type Stop } from "@reprise/bus";
import { type HandOff, type Query, RefusedError } from "@reprise/contracts";
import { isObservable, lastValueFrom } from "rxjs";
import { z } from "zod";
import type { ServiceContext } from "./context.ts";
import type { HandOffDelivery, Route } from "./decorators.ts";

const DEFAULT_CONCURRENCY = 16;

type Tenanted = { readonly tenant: string };

type Opened =
  | { readonly kind: "valid"; readonly message: Tenanted }
  | { readonly kind: "newer"; readonly version: number }
  | { readonly kind: "invalid"; readonly reason: string };

function reasonOf(error: unknown): string {
  if (error instanceof z.ZodError) return z.prettifyError(error);
  return error instanceof Error ? error.message : String(error);
}

function open(handOff: HandOff<Tenanted>, { payload, tenant }: Delivery): Opened {
  try {
    const envelope = handOffEnvelope.parse(JSON.parse(payload));
    if (envelope.version > handOff.version) return { kind: "newer", version: envelope.version };
    const message = handOff.message.parse(envelope.message);
    if (message.tenant === tenant) return { kind: "valid", message };
    return { kind: "invalid", reason: "Its tenant is not its subject's." };
  } catch (error) {
    return { kind: "invalid", reason: reasonOf(error) };
  }
}

function parseRequest(query: Query<Tenanted, unknown>, payload: string): Tenanted {
  try {
    return query.request.parse(JSON.parse(payload));
  } catch (error) {
    throw new RefusedError("invalid_request", reasonOf(error));
  }
}

/** Nest gives a failure, and the result of an interceptor, as an Observable. */
async function invoke(handler: MessageHandler, input: unknown, delivery?: HandOffDelivery): Promise<unknown> {
  const result: unknown = await handler(input, delivery);
  return isObservable(result) ? lastValueFrom(result, { defaultValue: undefined }) : result;
}

/** Nest's transport over the event-log port. It acknowledges a hand-off only after its handler has finished. */
export class BusTransport extends Server implements CustomTransportStrategy {
  override readonly propagatesEventHandlerErrors = true;
  readonly #context: ServiceContext;
  readonly #stops: Stop[] = [];
  readonly #stopping = new AbortController();

  constructor(context: ServiceContext) {
    super();
    this.#context = context;
    setMaxListeners(0, this.#stopping.signal);
  }

  async listen(done: (error?: unknown) => void): Promise<void> {
    const subscribing = [...this.getHandlers()].map(async ([pattern, handler]) => {
      this.#stops.push(await this.#subscribe(pattern, handler));
    });
    const outcomes = await Promise.allSettled(subscribing);
    done(outcomes.find((outcome) => outcome.status === "rejected")?.reason);
  }

  async close(): Promise<void> {
    // Consumers leave first, or what a handler gives back would come straight to it again.
    const stopped = this.#stops.splice(0).map((stop) => stop());
    this.#stopping.abort();
    await Promise.all(stopped);
  }

  on(): never {
    throw new Error("The bus transport has no events.");
  }

  unwrap<Unwrapped = Bus>(): Unwrapped {
    return this.#context.bus as Unwrapped;
  }

  #subscribe(pattern: string, handler: MessageHandler): Promise<Stop> {
    const { queues, signals } = this.#context.bus;
    const route = handler.extras?.["route"] as Route | undefined;
    if (!route) throw new Error(`The handler of ${pattern} needs @OnHandOff or @OnQuery.`);
    if (route.kind === "query") {
      return signals.respond(pattern, async (payload) =>
        JSON.stringify(await this.#answer(route.query, handler, payload)),
      );
    }
    const { handOff, concurrency: wanted = DEFAULT_CONCURRENCY } = route;
    const concurrency = typeof wanted === "number" ? wanted : wanted(this.#context);
    return queues.consume(pattern, { concurrency }, (delivery) => this.#take(handOff, handler, delivery));
  }

  async #take(handOff: HandOff<Tenanted>, handler: MessageHandler, delivery: Delivery): Promise<void> {
    const { logger } = this.#context;
    const where = { topic: handOff.topic, tenant: delivery.tenant, attempt: delivery.attempt };
    const opened = open(handOff, delivery);
    if (opened.kind === "invalid") {
      logger.error({ ...where, reason: opened.reason }, "Dropped a message that is not valid.");
      return;
    }
    if (opened.kind === "newer") {
      logger.warn({ ...where, version: opened.version }, "Left a message for a newer replica.");
      throw new Error(`Version ${opened.version} of ${handOff.topic} needs a newer Reprise.`);
    }
    const stopping = this.#stopping.signal;
    try {
      await invoke(handler, opened.message, { ...delivery, stopping });
    } catch (error) {
      const run = "run" in opened.message ? opened.message.run : undefined;
      const level = stopping.aborted ? "debug" : "warn";
      logger[level]({ ...where, run, err: error }, "A handler failed; its message will come again.");
      throw error;
    }
  }

  async #answer(
    query: Query<Tenanted, unknown>,
    handler: MessageHandler,
    payload: string,
  ): Promise<ReplyEnvelope> {
    let tenant: string | undefined;
    try {
      const request = parseRequest(query, payload);
      tenant = request.tenant;
      return { kind: "reply", reply: await invoke(handler, request) };
    } catch (error) {
      if (error instanceof RefusedError) {
        return { kind: "refusal", refusal: { code: error.code, message: error.message } };
      }
      this.#context.logger.error({ query: query.name, tenant, err: error }, "A query failed.");
      return { kind: "fault", message: reasonOf(error) };
    }
  }
}
