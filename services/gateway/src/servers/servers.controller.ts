import { Controller, Inject } from "@nestjs/common";
import {
  acceptance,
  policyListing,
  policyRequest,
  policyView,
  resealReport,
  serverChange,
  serverListing,
  serverRequest,
  serverView,
} from "@reprise/contracts";
import { checkRules } from "@reprise/rules";
import { z } from "zod";
import { Access } from "../access/access.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { expectedBy, ifMatch, versionField } from "../routing/versions.ts";
import { Servers } from "./servers.ts";

const ofServer = z.object({ server: z.string() });

const list = route({
  method: "GET",
  path: "/v1/servers",
  role: "approver",
  summary: "Lists the tenant's servers and their health, without their secrets",
  reply: serverListing,
});

const show = route({
  method: "GET",
  path: "/v1/servers/:server",
  role: "approver",
  summary: "Shows one server, with the version of its entry",
  params: ofServer,
  reply: serverView,
  etag: true,
});

const register = route({
  method: "PUT",
  path: "/v1/servers/:server",
  role: "admin",
  summary: "Registers an HTTP server or replaces its whole entry, and replies once it has been tried",
  params: ofServer,
  headers: ifMatch,
  body: serverRequest.extend(versionField),
  reply: serverView,
  etag: true,
});

const change = route({
  ...register,
  method: "PATCH",
  summary: "Changes a part of a registered server's entry, such as its token, and keeps the rest",
  body: serverChange,
});

const remove = route({
  method: "DELETE",
  path: "/v1/servers/:server",
  role: "admin",
  summary: "Removes a registered server with its secrets and policy, and lists the servers that remain",
  params: ofServer,
  headers: ifMatch,
  reply: serverListing,
});

const showPolicy = route({
  method: "GET",
  path: "/v1/policy",
  role: "approver",
  summary: "The policy over each server: the configuration file's, and the tenant's own",
  reply: policyListing,
  etag: true,
});

const showServerPolicy = route({
  method: "GET",
  path: "/v1/policy/servers/:server",
  role: "approver",
  summary: "The policy over one server, with its version",
  params: ofServer,
  reply: policyView,
  etag: true,
});

const setPolicy = route({
  method: "PUT",
  path: "/v1/policy/servers/:server",
  role: "admin",
  summary: "Replaces the tenant's own policy over a server",
  params: ofServer,
  headers: ifMatch,
  body: policyRequest.superRefine(checkRules),
  reply: policyView,
  etag: true,
});

const clearPolicy = route({
  method: "DELETE",
  path: "/v1/policy/servers/:server",
  role: "admin",
  summary: "Removes the tenant's own policy over a server",
  params: ofServer,
  headers: ifMatch,
  reply: policyView,
  etag: true,
});

const accept = route({
  method: "POST",
  path: "/v1/policy/servers/:server/accept",
  role: "approver",
  // It is no request for work, and a tenant that is over its rate must still be able to decide.
  unmetered: true,
  summary: "Accepts all of a server's tools that await review, as GET /v1/tools showed them",
  params: ofServer,
  body: z.strictObject({ reviewVersion: z.string() }),
  reply: acceptance,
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
  constructor(
    @Inject(Servers) private readonly servers: Servers,
    @Inject(Access) private readonly access: Access,
  ) {}

  @Route(list)
  list({ who }: Call<typeof list>): Promise<Reply<typeof list>> {
    return this.servers.list(who.tenant);
  }

  @Route(show)
  show({ who, params }: Call<typeof show>): Promise<Reply<typeof show>> {
    return this.servers.show(who.tenant, params.server, 0);
  }

  @Route(register)
  register({ who, params, headers, body }: Call<typeof register>): Promise<Reply<typeof register>> {
    const { version, ...entry } = body;
    return this.servers.register(who, params.server, entry, expectedBy(headers, version));
  }

  @Route(change)
  change({ who, params, headers, body }: Call<typeof change>): Promise<Reply<typeof change>> {
    return this.servers.change(who, params.server, body, expectedBy(headers));
  }

  @Route(remove)
  async remove({ who, params, headers }: Call<typeof remove>): Promise<Reply<typeof remove>> {
    return { servers: await this.servers.remove(who, params.server, expectedBy(headers)) };
  }

  @Route(showPolicy)
  showPolicy({ who }: Call<typeof showPolicy>): Promise<Reply<typeof showPolicy>> {
    return this.servers.policies(who.tenant);
  }

  @Route(showServerPolicy)
  showServerPolicy({ who, params }: Call<typeof showServerPolicy>): Promise<Reply<typeof showServerPolicy>> {
    return this.servers.policy(who.tenant, params.server);
  }

  @Route(setPolicy)
  setPolicy({ who, params, headers, body }: Call<typeof setPolicy>): Promise<Reply<typeof setPolicy>> {
    const { version, ...policy } = body;
    return this.servers.setPolicy(who, params.server, policy, expectedBy(headers, version));
  }

  @Route(clearPolicy)
  clearPolicy({ who, params, headers }: Call<typeof clearPolicy>): Promise<Reply<typeof clearPolicy>> {
    return this.servers.setPolicy(who, params.server, undefined, expectedBy(headers));
  }

  @Route(accept)
  async accept({ who, params, body }: Call<typeof accept>): Promise<Reply<typeof accept>> {
    return { accepted: await this.servers.accept(who, params.server, body.reviewVersion) };
  }

  @Route(resealSecrets)
  async resealSecrets({ who }: Call<typeof resealSecrets>): Promise<Reply<typeof resealSecrets>> {
    const report = await this.servers.reseal(await this.access.tenants());
    await this.access.noteResealed(who, report.resealed);
    return report;
  }
}
