import { Controller, Inject } from "@nestjs/common";
import { dashboardSession, RefusedError, signInCode } from "@reprise/contracts";
import type { Request } from "express";
import { z } from "zod";
import { bearerOf } from "../access/keys.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { BrowserSessions } from "./browser-sessions.ts";

const issueCode = route({
  method: "POST",
  path: "/v1/sign-in-codes",
  role: "agent",
  unmetered: true,
  summary: "Makes a code that signs one browser in to the dashboard, with the caller's role",
  reply: signInCode,
  status: 201,
});

const signIn = route({
  method: "POST",
  path: "/v1/session",
  role: "agent",
  unmetered: true,
  summary: "Begins a dashboard session for the caller's key or token",
  reply: dashboardSession,
  status: 201,
});

const redeemCode = route({
  ...signIn,
  path: "/v1/session/link",
  role: "public",
  summary: "Begins a dashboard session for a sign-in code",
  // Not a body, since none is read for a caller who is not yet known.
  headers: z.object({ "reprise-code": z.string() }),
});

const signOut = route({
  method: "DELETE",
  path: "/v1/session",
  role: "agent",
  summary: "Ends the caller's dashboard session",
  status: 204,
});

/** A session that could begin another would never expire. */
function credentialOf({ headers }: Request): string {
  const credential = bearerOf(headers);
  if (credential === undefined) throw new RefusedError("forbidden", "This needs a key, not a session.");
  return credential;
}

@Controller()
export class SessionController {
  constructor(@Inject(BrowserSessions) private readonly sessions: BrowserSessions) {}

  @Route(issueCode)
  async issueCode({ who, request }: Call<typeof issueCode>): Promise<Reply<typeof issueCode>> {
    return this.sessions.issueCode(who, credentialOf(request));
  }

  @Route(signIn)
  async signIn({ who, request, response }: Call<typeof signIn>): Promise<Reply<typeof signIn>> {
    return this.sessions.begin(who, credentialOf(request), response);
  }

  @Route(redeemCode)
  redeemCode({ headers, response }: Call<typeof redeemCode>): Promise<Reply<typeof redeemCode>> {
    return this.sessions.redeem(headers["reprise-code"], response);
  }

  @Route(signOut)
  signOut({ response }: Call<typeof signOut>): Promise<void> {
    return this.sessions.end(response);
  }
}
