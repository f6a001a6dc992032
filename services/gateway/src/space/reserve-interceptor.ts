import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from "@nestjs/common";
import { usingReserve } from "@reprise/bus";
import type { Observable } from "rxjs";
import { routeOf } from "../routing/route-decorator.ts";

/** Lets a request that removes something, or that can shorten retention, write to a log that is full. */
@Injectable()
export class ReserveInterceptor implements NestInterceptor {
  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const spec = context.getType() === "http" ? routeOf(context.getHandler()) : undefined;
    return spec?.method === "DELETE" || spec?.frees ? usingReserve(() => next.handle()) : next.handle();
  }
}
