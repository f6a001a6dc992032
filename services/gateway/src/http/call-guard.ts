import type { IncomingHttpHeaders } from "node:http";
import type { CanActivate, ExecutionContext } from "@nestjs/common";
import { hasRole, parseRequest, type Principal, RefusedError, role, type Role } from "@reprise/contracts";
import type { Request, Response } from "express";
import { z } from "zod";
import type { Access } from "../access/access.ts";
import type { BrowserSessions } from "../dashboard/browser-sessions.ts";
import { type BodyLimits, readJsonBody } from "./json-body.ts";
import type { OpenRequests } from "./open-requests.ts";
import { routeOf } from "./route-decorator.ts";

const roleHeader = z.object({ "reprise-role": role.optional() });

/** Never more than the principal already has. */
export function withRoleAtMost(who: Principal, ceiling: Role | undefined): Principal {
  return ceiling !== undefined && hasRole(who, ceiling) ? { ...who, role: ceiling } : who;
}

export function bearerOf({ authorization = "" }: IncomingHttpHeaders): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(authorization)?.[1];
}

/** Turns a request into the `Call` that its route declares. No body is read for a caller who may not call. */
export class CallGuard implements CanActivate {
  readonly #access: Access;
  readonly #sessions: BrowserSessions;
  readonly #requests: OpenRequests;
  readonly #limits: BodyLimits;

  constructor(access: Access, sessions: BrowserSessions, requests: OpenRequests, limits: BodyLimits) {
    this.#access = access;
    this.#sessions = sessions;
    this.#requests = requests;
    this.#limits = limits;
  }

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const spec = routeOf(context.getHandler());
    if (!spec) throw new Error(`${context.getHandler().name} must be declared with @Route.`);
    const response = context.switchToHttp().getResponse<Response>();
    const request = response.req;
    const { role: needed } = spec;
    const authorise = needed === "public" ? undefined : () => this.#authorise(request, needed);
    const who = await authorise?.();
    const signal = this.#requests.track(response, authorise);
    response.locals.call = {
      who,
      params: spec.params && parseRequest(spec.params, request.params, "path"),
      query: spec.query && parseRequest(spec.query, request.query, "query"),
      headers: spec.headers ? parseRequest(spec.headers, request.headers, "header") : request.headers,
      body: spec.body && parseRequest(spec.body, await readJsonBody(request, this.#limits), "body"),
      signal,
      request,
      response,
    };
    return true;
  }

  async #authorise(request: Request, needed: Role): Promise<Principal> {
    const { headers } = request;
    const key = bearerOf(headers);
    const holder = await (key === undefined
      ? this.#sessions.authenticate(request)
      : this.#access.authenticate(key));
    if (holder === undefined) {
      throw new RefusedError("unauthenticated", "Send a key in the header Authorization: Bearer KEY.");
    }
    const who = withRoleAtMost(holder, parseRequest(roleHeader, headers, "header")["reprise-role"]);
    if (!hasRole(who, needed)) {
      throw new RefusedError(
        "forbidden",
        `This needs the role ${needed}, and the caller has the role ${who.role}.`,
      );
    }
    return who;
  }
}
