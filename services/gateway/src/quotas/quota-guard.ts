import { type CanActivate, type ExecutionContext, Inject, Injectable } from "@nestjs/common";
import type { Response } from "express";
import { routeOf } from "../routing/route-decorator.ts";
import type { Call, RouteSpec } from "../routing/route.ts";
import { QuotaEnforcer } from "./quota-enforcer.ts";

/** Counts the requests that ask for work. It comes after `CallGuard`, which says whose they are. */
@Injectable()
export class QuotaGuard implements CanActivate {
  constructor(@Inject(QuotaEnforcer) private readonly quotas: QuotaEnforcer) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const spec = routeOf(context.getHandler());
    if (spec?.method !== "POST" || spec.unmetered) return true;
    if (spec.role === "public" || spec.role === "operator") return true;
    const { who } = context.switchToHttp().getResponse<Response>().locals.call as Call<RouteSpec>;
    await this.quotas.admitRequest(who.tenant);
    if (spec.stores) await this.quotas.admitData(who.tenant);
    return true;
  }
}
