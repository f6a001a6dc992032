import type { CanActivate, ExecutionContext } from "@nestjs/common";
import type { Response } from "express";
import { routeOf } from "../http/route-decorator.ts";
import type { Call, RouteSpec } from "../http/route.ts";
import type { QuotaKeeper } from "./quota-keeper.ts";

/** Counts the requests that ask for work. It comes after `CallGuard`, which says whose they are. */
export class QuotaGuard implements CanActivate {
  readonly #quotas: QuotaKeeper;

  constructor(quotas: QuotaKeeper) {
    this.#quotas = quotas;
  }

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const spec = routeOf(context.getHandler());
    if (spec?.method !== "POST" || spec.unmetered) return true;
    if (spec.role === "public" || spec.role === "operator") return true;
    const { who } = context.switchToHttp().getResponse<Response>().locals.call as Call<RouteSpec>;
    await this.#quotas.admitRequest(who.tenant);
    if (spec.stores) await this.#quotas.admitData(who.tenant);
    return true;
  }
}
