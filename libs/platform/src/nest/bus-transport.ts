import { setMaxListeners } from "node:events";
import { type CustomTransportStrategy, type MessageHandler, Server } from "@nestjs/microservices";
import {
  type Bus,
  type Delivery,
  handOffEnvelope,
  type ReplyEnvelope,
  requestEnvelope,
  type Stop,
  usingReserve,
  waitingForRoom,
} from "@reprise/bus";
import { ErasedRunError, type HandOff, type Query, RefusedError } from "@reprise/contracts";
import { messageOf } from "@reprise/util/errors";
import { parseJson } from "@reprise/util/json";
import { giveWayIfLarge } from "@reprise/util/slicing";
import { isObservable, lastValueFrom } from "rxjs";
import { z } from "zod";
import type { ServiceContext } from "../context/context.ts";
import { onErasure } from "../context/erasures.ts";
import { stopwatch } from "../telemetry/meter.ts";
import type { HandOffDelivery, Route, TenantMessage } from "./decorators.ts";
import { handOffSpan, querySpan } from "./spans.ts";

const DEFAULT_CONCURRENCY = 16;
/** Of a handler's slots: how many more are lent to other tenants when one has taken them all. */
const RESERVE_SHARE = 0.5;

type Decoded =
  | { readonly kind: "valid"; readonly message: TenantMessage; readonly traceparent: string | undefined }
  | { readonly kind: "newer"; readonly version: number }
  | { readonly kind: "invalid"; readonly reason: string };

function reasonOf(error: unknown): string {
  return error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
}

function decode(handOff: HandOff<TenantMessage>, { payload, tenant }: Delivery): Decoded {
  try {
    const envelope = handOffEnvelope.parse(parseJson(payload));
    if (envelope.version > handOff.version) return { kind: "newer", version: envelope.version };
    const message = handOff.message.parse(envelope.message);
    if (message.tenant === tenant) return { kind: "valid", message, traceparent: envelope.traceparent };
    return { kind: "invalid", reason: "Its tenant is not its subject's." };
  } catch (error) {
    return { kind: "invalid", reason: reasonOf(error) };
  }
}

function parseRequest(
  query: Query<TenantMessage, unknown>,
  payload: string,
): { request: TenantMessage; traceparent: string | undefined } {
  try {
    const { traceparent, ...request } = requestEnvelope.parse(parseJson(payload));
    return { request: query.request.parse(request), traceparent };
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
  readonly #stops: Stop[] = [];
  readonly #stopping = new AbortController();

  constructor(private readonly context: ServiceContext) {
    super();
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
    return this.context.bus as Unwrapped;
  }

  #subscribe(pattern: string, handler: MessageHandler): Promise<Stop> {
    const route = handler.extras?.["route"] as Route | undefined;
    if (!route) throw new Error(`The handler of ${pattern} needs @OnHandOff or @OnQuery.`);
    if (route.kind === "erasure") return this.#listenForErasures(handler);
    return route.kind === "query" ? this.#respond(route.query, handler) : this.#consume(route, handler);
  }

  #listenForErasures(handler: MessageHandler): Promise<Stop> {
    return onErasure(this.context, (notice) => {
      invoke(handler, notice).catch((err: unknown) =>
        this.context.logger.error({ ...notice, err }, "Erased data could not be dropped from memory."),
      );
    });
  }

  async #consume(route: Route & { kind: "hand-off" }, handler: MessageHandler): Promise<Stop> {
    const { bus, meter } = this.context;
    const { handOff, concurrency: wanted = DEFAULT_CONCURRENCY } = route;
    const { topic } = handOff;
    const concurrency = typeof wanted === "number" ? wanted : wanted(this.context);
    const reserve = Math.ceil(concurrency * RESERVE_SHARE);
    let running = 0;
    const stop = await bus.queues.consume(topic, { concurrency, reserve }, async (delivery) => {
      const elapsed = stopwatch();
      let outcome = "failed";
      running++;
      try {
        outcome = await this.#take(handOff, handler, delivery);
      } finally {
        running--;
        meter.record("reprise_handoff_duration_seconds", { topic, outcome }, elapsed());
      }
    });
    const watches = [
      meter.watch("reprise_handoffs_running", { topic }, () => running),
      meter.watch("reprise_handoff_slots", { topic }, () => concurrency),
    ];
    return () => stop().finally(() => watches.forEach((unwatch) => unwatch()));
  }

  async #take(
    handOff: HandOff<TenantMessage>,
    handler: MessageHandler,
    delivery: Delivery,
  ): Promise<"handled" | "dropped"> {
    const { logger, tracer } = this.context;
    const where = { topic: handOff.topic, tenant: delivery.tenant, attempt: delivery.attempt };
    await giveWayIfLarge(delivery.payload);
    const decoded = decode(handOff, delivery);
    await giveWayIfLarge(delivery.payload);
    if (decoded.kind === "invalid") {
      logger.error({ ...where, reason: decoded.reason }, "Dropped a message that is not valid.");
      return "dropped";
    }
    if (decoded.kind === "newer") {
      logger.warn({ ...where, version: decoded.version }, "Left a message for a newer replica.");
      throw new Error(`Version ${decoded.version} of ${handOff.topic} needs a newer Reprise.`);
    }
    const stopping = this.#stopping.signal;
    try {
      const handle = () => invoke(handler, decoded.message, { ...delivery, stopping });
      await tracer.span(handOffSpan(where, decoded.traceparent), () =>
        // A handler that failed instead would use up its attempts, and repeat what it had done.
        handOff.frees ? usingReserve(handle) : waitingForRoom(stopping, handle),
      );
      return "handled";
    } catch (error) {
      if (error instanceof ErasedRunError) return "dropped";
      const run = "run" in decoded.message ? decoded.message.run : undefined;
      const level = stopping.aborted ? "debug" : "warn";
      logger[level]({ ...where, run, err: error }, "A handler failed; its message will come again.");
      throw error;
    }
  }

  #respond(query: Query<TenantMessage, unknown>, handler: MessageHandler): Promise<Stop> {
    const { bus, meter } = this.context;
    return bus.signals.respond(query.name, async (payload) => {
      const elapsed = stopwatch();
      const reply = await this.#answer(query, handler, payload);
      meter.record("reprise_query_duration_seconds", { query: query.name, outcome: reply.kind }, elapsed());
      return JSON.stringify(reply);
    });
  }

  async #answer(
    query: Query<TenantMessage, unknown>,
    handler: MessageHandler,
    payload: string,
  ): Promise<ReplyEnvelope> {
    const { logger, tracer } = this.context;
    let tenant: string | undefined;
    try {
      await giveWayIfLarge(payload);
      const { request, traceparent } = parseRequest(query, payload);
      await giveWayIfLarge(payload);
      tenant = request.tenant;
      const start = querySpan(query.name, tenant, traceparent);
      return { kind: "reply", reply: await tracer.span(start, () => invoke(handler, request)) };
    } catch (error) {
      if (error instanceof RefusedError) {
        return { kind: "refusal", refusal: { code: error.code, message: error.message } };
      }
      logger.error({ query: query.name, tenant, err: error }, "A query failed.");
      return { kind: "fault", message: reasonOf(error) };
    }
  }
}
