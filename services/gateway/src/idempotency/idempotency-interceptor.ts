import {
  type CallHandler,
  type ExecutionContext,
  Inject,
  Injectable,
  type NestInterceptor,
} from "@nestjs/common";
import type { Bus } from "@reprise/bus";
import { parseRequest } from "@reprise/contracts";
import { shared } from "@reprise/platform/nest";
import { canonicalJson } from "@reprise/util/json";
import type { Response } from "express";
import { from, lastValueFrom, type Observable } from "rxjs";
import { idempotency } from "../routing/parameters.ts";
import { routeOf } from "../routing/route-decorator.ts";
import { type Call, type RouteSpec, storesReplies } from "../routing/route.ts";
import { setETag } from "../routing/versions.ts";
import { StoredReplies } from "./stored-replies.ts";

/** Answers a request that comes again with the same `Idempotency-Key` as it was answered the first time. */
@Injectable()
export class IdempotencyInterceptor implements NestInterceptor {
  readonly #replies: StoredReplies;

  constructor(@Inject(shared("bus")) bus: Bus, @Inject(shared("secretKey")) secretKey: Buffer) {
    this.#replies = new StoredReplies(bus.records, secretKey);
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
      replying.then((reply) => {
        if (spec.etag) setETag(response, reply as { version?: string });
        return reply;
      }),
    );
  }
}
