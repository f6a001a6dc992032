import { Controller, Inject, Module } from "@nestjs/common";
import type { Messenger } from "@reprise/bus";
import type { Config } from "@reprise/config";
import {
  executorQueries,
  RefusedError,
  signInCallback,
  signInListing,
  signInRequest,
  signInStart,
  signInView,
} from "@reprise/contracts";
import { setting, shared } from "@reprise/platform/nest";
import { z } from "zod";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { checkRedirectUri, CLIENT_METADATA_PATH, clientMetadata, clientMetadataOf } from "./addresses.ts";

/** The executor makes several requests of the authorization server, and then lists the server's tools. */
const WAIT = { timeoutMs: 120_000 };

const list = route({
  method: "GET",
  path: "/v1/sign-ins",
  role: "agent",
  summary: "Lists the servers that take a sign-in, and whether the caller has one",
  reply: signInListing,
});

const begin = route({
  method: "POST",
  path: "/v1/sign-ins/:server",
  role: "agent",
  summary: "Begins a sign-in to a server, and gives the page to open. A shared sign-in needs an admin",
  params: z.object({ server: z.string() }),
  body: signInRequest,
  reply: signInStart,
});

const complete = route({
  ...begin,
  path: "/v1/sign-ins/:server/callback",
  summary: "Completes the sign-in that the same person began, with the query that the browser came back with",
  body: signInCallback,
  reply: signInView,
});

const signOut = route({
  method: "DELETE",
  path: begin.path,
  role: "agent",
  summary: "Deletes the caller's tokens for a server. Shared tokens need an admin",
  params: begin.params,
  reply: signInView,
});

const showClient = route({
  method: "GET",
  path: CLIENT_METADATA_PATH,
  role: "public",
  summary: "Describes Reprise to authorization servers, as a Client ID Metadata Document",
  reply: clientMetadata,
});

@Controller()
class SignInsController {
  constructor(
    @Inject(shared("messenger")) private readonly messenger: Messenger,
    @Inject(setting("http")) private readonly http: Config["http"],
  ) {}

  @Route(list)
  list({ who }: Call<typeof list>): Promise<Reply<typeof list>> {
    return this.messenger.ask(executorQueries.listSignIns, { tenant: who.tenant, by: who });
  }

  @Route(begin)
  async begin({ who, params, body }: Call<typeof begin>): Promise<Reply<typeof begin>> {
    const { publicUrl } = this.http;
    checkRedirectUri(body.redirectUri, publicUrl);
    const gatewayClientId = clientMetadataOf(publicUrl)?.client_id;
    const request = { tenant: who.tenant, by: who, ...params, ...body, gatewayClientId };
    return this.messenger.ask(executorQueries.beginSignIn, request, WAIT);
  }

  @Route(complete)
  complete({ who, params, body }: Call<typeof complete>): Promise<Reply<typeof complete>> {
    const request = { tenant: who.tenant, by: who, ...params, callback: body };
    return this.messenger.ask(executorQueries.completeSignIn, request, WAIT);
  }

  @Route(signOut)
  signOut({ who, params }: Call<typeof signOut>): Promise<Reply<typeof signOut>> {
    return this.messenger.ask(executorQueries.signOut, { tenant: who.tenant, by: who, ...params }, WAIT);
  }

  @Route(showClient)
  async showClient(): Promise<Reply<typeof showClient>> {
    const document = clientMetadataOf(this.http.publicUrl);
    if (!document) throw new RefusedError("not_found", "This needs an https address in http.publicUrl.");
    return document;
  }
}

/** Sign-ins to upstream servers that use OAuth. */
@Module({ controllers: [SignInsController] })
export class SignInsModule {}
