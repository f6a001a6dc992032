import { type CanActivate, type ExecutionContext, Inject, Injectable } from "@nestjs/common";
import type { Config } from "@reprise/config";
import { hasRole, parseRequest, type Principal, RefusedError, role, type Role } from "@reprise/contracts";
import { setting } from "@reprise/platform/nest";
import type { Request, Response } from "express";
import { z } from "zod";
import { Access } from "../access/access.ts";
import { bearerOf } from "../access/keys.ts";
import { withRoleAtMost } from "../access/permissions.ts";
import { BrowserSessions } from "../dashboard/browser-sessions.ts";
import { readJsonBody } from "../routing/json-body.ts";
import { routeOf } from "../routing/route-decorator.ts";
import { KeylessLimiter } from "./keyless-limiter.ts";
import { OpenRequests } from "./open-requests.ts";

/** A route that needs no key takes no more than a token. */
const PUBLIC_BODY_BYTES_MAX = 64 * 1024;

const roleHeader = z.object({ "reprise-role": role.optional() });

/** Turns a request into the `Call` that its route declares. No body is read for a caller who may not call. */
@Injectable()
export class CallGuard implements CanActivate {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(BrowserSessions) private readonly sessions: BrowserSessions,
    @Inject(KeylessLimiter) private readonly keyless: KeylessLimiter,
    @Inject(OpenRequests) private readonly requests: OpenRequests,
    @Inject(setting("http")) private readonly http: Config["http"],
    @Inject(setting("limits")) private readonly limits: Config["limits"],
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const spec = routeOf(context.getHandler());
    if (!spec) throw new Error(`${context.getHandler().name} must be declared with @Route.`);
    const response = context.switchToHttp().getResponse<Response>();
    const request = response.req;
    const { role: needed } = spec;
    const authorize = needed === "public" ? undefined : () => this.#authorize(request, needed);
    const who = authorize && (await this.keyless.authorize(request, authorize));
    const signal = this.requests.track(response, authorize);
    const bodyBytes = Math.min(this.http.bodyBytes, who ? Infinity : PUBLIC_BODY_BYTES_MAX);
    const limits = { bodyBytes, nestingDepth: this.limits.nestingDepth };
    response.locals.call = {
      who,
      params: spec.params && parseRequest(spec.params, request.params, "path"),
      query: spec.query && parseRequest(spec.query, request.query, "query"),
      headers: spec.headers ? parseRequest(spec.headers, request.headers, "header") : request.headers,
      body: spec.body && parseRequest(spec.body, await readJsonBody(request, limits), "request"),
      signal,
      request,
      response,
    };
    return true;
  }

  async #authorize(request: Request, needed: Role): Promise<Principal> {
    const { headers } = request;
    const key = bearerOf(headers);
    const holder = await (key === undefined
      ? this.sessions.authenticate(request)
      : this.access.authenticate(key));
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
