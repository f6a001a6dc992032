import { Controller, Inject } from "@nestjs/common";
import { dashboardSession, issuerDeparture } from "@reprise/contracts";
import { z } from "zod";
import { Access } from "../access/access.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { BrowserSessions } from "./browser-sessions.ts";
import { IssuerSignIn } from "./issuer-sign-in.ts";

const offer = route({
  method: "GET",
  path: "/v1/session/issuer",
  role: "public",
  summary: "Whether the dashboard can sign in through the OIDC issuer",
  reply: z.object({ offered: z.boolean() }),
});

const begin = route({
  ...offer,
  method: "POST",
  summary: "Gives the issuer's page for a sign-in to the dashboard, and what to keep until the return",
  headers: z.object({ origin: z.url() }),
  reply: issuerDeparture,
});

const complete = route({
  ...begin,
  path: "/v1/session/issuer/callback",
  summary: "Begins a dashboard session for the issuer's code",
  // Not a body, since none is read for a caller who is not yet known.
  headers: begin.headers.extend({
    "reprise-code": z.string(),
    "reprise-verifier": z.string(),
    "reprise-issuer": z.string().optional(),
  }),
  reply: dashboardSession,
  status: 201,
});

@Controller()
export class IssuerController {
  constructor(
    @Inject(IssuerSignIn) private readonly issuer: IssuerSignIn,
    @Inject(Access) private readonly access: Access,
    @Inject(BrowserSessions) private readonly sessions: BrowserSessions,
  ) {}

  @Route(offer)
  async offer(): Promise<Reply<typeof offer>> {
    return { offered: this.issuer.isOffered };
  }

  @Route(begin)
  begin({ headers }: Call<typeof begin>): Promise<Reply<typeof begin>> {
    return this.issuer.begin(headers.origin);
  }

  @Route(complete)
  async complete({ headers, response }: Call<typeof complete>): Promise<Reply<typeof complete>> {
    const { origin, "reprise-code": code, "reprise-verifier": verifier, "reprise-issuer": iss } = headers;
    const token = await this.issuer.accessTokenFor({ origin, code, verifier, iss });
    return this.sessions.begin(await this.access.authenticate(token), token, response);
  }
}
