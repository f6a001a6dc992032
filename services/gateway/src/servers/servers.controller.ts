import { Controller, Inject } from "@nestjs/common";
import {
  policyListing,
  policyView,
  resealReport,
  serverListing,
  serverPolicy,
  serverRequest,
  serverView,
} from "@reprise/contracts";
import { CONTEXT, type ServiceContext } from "@reprise/service";
import { z } from "zod";
import { Access } from "../access/access.ts";
import { Route } from "../http/route-decorator.ts";
import { type Call, type Reply, route } from "../http/route.ts";
import { reseal } from "./reseal.ts";
import { Servers } from "./servers.ts";

const ofServer = z.object({ server: z.string() });

const list = route({
  method: "GET",
  path: "/v1/servers",
  role: "approver",
  summary: "Lists the tenant's servers and their health, without their secrets",
  reply: serverListing,
});

const register = route({
  method: "PUT",
  path: "/v1/servers/:server",
  role: "admin",
  summary: "Registers an HTTP server or replaces its whole entry, and replies once it has been tried",
  params: ofServer,
  body: serverRequest,
  reply: serverView,
});

const remove = route({
  method: "DELETE",
  path: "/v1/servers/:server",
  role: "admin",
  summary: "Removes a registered server with its secrets and policy, and lists the servers that remain",
  params: ofServer,
  reply: serverListing,
});

const showPolicy = route({
  method: "GET",
  path: "/v1/policy",
  role: "approver",
  summary: "The policy over each server: the configuration file's, and the tenant's own",
  reply: policyListing,
});

const setPolicy = route({
  method: "PUT",
  path: "/v1/policy/servers/:server",
  role: "admin",
  summary: "Replaces the tenant's own policy over a server",
  params: ofServer,
  body: serverPolicy,
  reply: policyView,
});

const clearPolicy = route({
  method: "DELETE",
  path: "/v1/policy/servers/:server",
  role: "admin",
  summary: "Removes the tenant's own policy over a server",
  params: ofServer,
  reply: policyView,
});

const resealSecrets = route({
  method: "POST",
  path: "/v1/secrets/reseal",
  role: "operator",
  summary: "Encrypts every tenant's secrets under the first encryption key",
  reply: resealReport,
});

@Controller()
export class ServersController {
  readonly #servers: Servers;

  constructor(
    @Inject(CONTEXT) private readonly context: ServiceContext,
    @Inject(Access) private readonly access: Access,
  ) {
    this.#servers = new Servers(context);
  }

  @Route(list)
  async list({ who }: Call<typeof list>): Promise<Reply<typeof list>> {
    return { servers: await this.#servers.list(who.tenant) };
  }

  @Route(register)
  register({ who, params, body }: Call<typeof register>): Promise<Reply<typeof register>> {
    return this.#servers.register(who, params.server, body);
  }

  @Route(remove)
  async remove({ who, params }: Call<typeof remove>): Promise<Reply<typeof remove>> {
    return { servers: await this.#servers.remove(who, params.server) };
  }

  @Route(showPolicy)
  async showPolicy({ who }: Call<typeof showPolicy>): Promise<Reply<typeof showPolicy>> {
    return { servers: await this.#servers.policies(who.tenant) };
  }

  @Route(setPolicy)
  setPolicy({ who, params, body }: Call<typeof setPolicy>): Promise<Reply<typeof setPolicy>> {
    return this.#servers.setPolicy(who, params.server, body);
  }

  @Route(clearPolicy)
  clearPolicy({ who, params }: Call<typeof clearPolicy>): Promise<Reply<typeof clearPolicy>> {
    return this.#servers.setPolicy(who, params.server, undefined);
  }

  @Route(resealSecrets)
  async resealSecrets({ who }: Call<typeof resealSecrets>): Promise<Reply<typeof resealSecrets>> {
    const report = await reseal(this.context, await this.access.tenants());
    await this.access.noteResealed(who, report.resealed);
    return report;
  }
}
