import {
  type CallHandler,
  type ExecutionContext,
  Inject,
  Injectable,
  type NestInterceptor,
} from "@nestjs/common";
import type { Bus } from "@reprise/bus";
import { capability, hasSameOrigin, parseRequest, RefusedError } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import { shared } from "@reprise/platform/nest";
import { canonicalJson } from "@reprise/util/json";
import type { Response } from "express";
import { from, lastValueFrom, type Observable } from "rxjs";
import { idempotency } from "../routing/parameters.ts";
import { routeOf } from "../routing/route-decorator.ts";
import { type Call, type RouteSpec, storesReplies } from "../routing/route.ts";
import { setETag } from "../routing/versions.ts";
import { StoredReplies } from "./stored-replies.ts";

const capabilityOrigin = capability.pick({ fromRun: true, createdAt: true });

/** Answers a request that comes again with the same `Idempotency-Key` as it was answered the first time. */
@Injectable()
export class IdempotencyInterceptor implements NestInterceptor {
  readonly #replies: StoredReplies;

  constructor(
    @Inject(shared("bus")) bus: Bus,
    @Inject(shared("sessionKey")) sessionKey: Buffer,
    @Inject(shared("control")) private readonly control: Control,
  ) {
    this.#replies = new StoredReplies(bus.records, sessionKey);
  }

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const spec = context.getType() === "http" ? routeOf(context.getHandler()) : undefined;
    if (!spec || !storesReplies(spec)) return next.handle();
    const response = context.switchToHttp().getResponse<Response>();
    const { who, query, body, request, signal } = response.locals.call as Call<RouteSpec>;
    const key = parseRequest(idempotency, request.headers, "header")["idempotency-key"];
    if (key === undefined) return next.handle();
    const content = canonicalJson([request.method, request.path, query ?? null, body ?? null]);
    const replying = this.#replies.once({ who, key, content, signal }, () => lastValueFrom(next.handle()));
    return from(
      replying.then(async (reply) => {
        await this.#refuseIfRemoved(who.tenant, reply);
        if (spec.etag) setETag(response, reply as { version?: string });
        return reply;
      }),
    );
  }

  /** Of the replies that are stored, only a capability holds a run's data. */
  async #refuseIfRemoved(tenant: string, reply: unknown): Promise<void> {
    const origin = capabilityOrigin.safeParse(reply).data;
    if (!origin) return;
    const { capabilities, otherVersions } = await this.control.capabilityVersions.latest(tenant);
    if ([...capabilities, ...otherVersions].some((each) => hasSameOrigin(each, origin))) return;
    throw new RefusedError(
      "not_found",
      "This request was carried out, and its capability has since been removed.",
    );
  }
}
