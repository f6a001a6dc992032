import { Ctx, EventPattern, MessagePattern, Payload } from "@nestjs/microservices";
import type { Delivery } from "@reprise/bus";
import type { HandOff, Query } from "@reprise/contracts";
import type { ServiceContext } from "../context/context.ts";

export interface HandOffDelivery extends Delivery {
  /** Aborted when the service begins to stop. Stopping waits for handlers, so a long one must heed it. */
  readonly stopping: AbortSignal;
}

export interface HandOffOptions {
  /** How many messages this replica handles at once. */
  readonly concurrency?: number | ((context: ServiceContext) => number);
}

export type TenantMessage = { readonly tenant: string };

/** What a decorator tells the transport about its method. */
export type Route =
  | ({ readonly kind: "hand-off"; readonly handOff: HandOff<TenantMessage> } & HandOffOptions)
  | { readonly kind: "query"; readonly query: Query<TenantMessage, unknown> }
  | { readonly kind: "erasure" };

/** The method is `(message, delivery) => Promise<void>`. If it rejects, the message comes again. */
export function OnHandOff(handOff: HandOff<TenantMessage>, options: HandOffOptions = {}): MethodDecorator {
  const route: Route = { kind: "hand-off", handOff, ...options };
  return (target, key, descriptor) => {
    Payload()(target, key, 0);
    Ctx()(target, key, 1);
    EventPattern<string>(handOff.topic, { route })(target, key, descriptor);
  };
}

/** The method is `(request) => Promise<reply>`. A `RefusedError` that it throws reaches the asker. */
export function OnQuery(query: Query<TenantMessage, unknown>): MethodDecorator {
  const route: Route = { kind: "query", query };
  return MessagePattern<string>(query.name, { route });
}

/** The method is `(notice: ErasureNotice) => Promise<void>`, and is called in every replica. One for each service. */
export function OnErasure(): MethodDecorator {
  const route: Route = { kind: "erasure" };
  return EventPattern<string>("erasure", { route });
}
