import { Controller, Inject } from "@nestjs/common";
import { displayName, issuedKey, keyRequest, keySummary, principal, tenantId } from "@reprise/contracts";
import { z } from "zod";
import { ofTenant } from "../routing/parameters.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { Access } from "./access.ts";

const ofKey = ofTenant.extend({ id: z.string() });

const me = route({
  method: "GET",
  path: "/v1/me",
  role: "agent",
  summary: "Whom the key stands for",
  reply: principal,
});

const createTenant = route({
  method: "POST",
  path: "/v1/tenants",
  role: "operator",
  summary: "Makes a tenant, unless it exists",
  body: z.strictObject({ id: tenantId }),
  reply: z.object({ id: tenantId, created: z.boolean() }),
});

const listTenants = route({
  method: "GET",
  path: "/v1/tenants",
  role: "operator",
  summary: "Lists the tenants",
  reply: z.object({ tenants: z.array(z.object({ id: tenantId })) }),
});

const issueKey = route({
  method: "POST",
  path: "/v1/tenants/:tenant/keys",
  role: "admin",
  // A key that has leaked can use up the rate, and must be replaceable all the same.
  unmetered: true,
  summary: "Makes a key, and shows it this once",
  params: ofTenant,
  body: keyRequest,
  reply: issuedKey,
  status: 201,
});

const listKeys = route({
  method: "GET",
  path: "/v1/tenants/:tenant/keys",
  role: "admin",
  summary: "Lists a tenant's keys, without their secrets",
  params: ofTenant,
  reply: z.object({ keys: z.array(keySummary) }),
});

const renameKey = route({
  method: "PATCH",
  path: "/v1/tenants/:tenant/keys/:id",
  role: "admin",
  summary: "Names a key, for what it does from now on",
  params: ofKey,
  body: z.strictObject({ name: displayName }),
  reply: keySummary,
});

const revokeKey = route({
  method: "DELETE",
  path: "/v1/tenants/:tenant/keys/:id",
  role: "admin",
  summary: "Revokes a key",
  params: ofKey,
  reply: keySummary,
});

@Controller()
export class AccessController {
  constructor(@Inject(Access) private readonly access: Access) {}

  @Route(me)
  async me({ who }: Call<typeof me>): Promise<Reply<typeof me>> {
    return who;
  }

  @Route(createTenant)
  async createTenant({ who, body }: Call<typeof createTenant>): Promise<Reply<typeof createTenant>> {
    return { id: body.id, created: await this.access.createTenant(who, body.id) };
  }

  @Route(listTenants)
  async listTenants(): Promise<Reply<typeof listTenants>> {
    return { tenants: (await this.access.tenants()).map((id) => ({ id })) };
  }

  @Route(issueKey)
  issueKey({ who, params, body }: Call<typeof issueKey>): Promise<Reply<typeof issueKey>> {
    return this.access.issueKey(who, params.tenant, body);
  }

  @Route(listKeys)
  async listKeys({ who, params }: Call<typeof listKeys>): Promise<Reply<typeof listKeys>> {
    return { keys: await this.access.keys(who, params.tenant) };
  }

  @Route(renameKey)
  renameKey({ who, params, body }: Call<typeof renameKey>): Promise<Reply<typeof renameKey>> {
    return this.access.renameKey(who, params.tenant, params.id, body.name);
  }

  @Route(revokeKey)
  revokeKey({ who, params }: Call<typeof revokeKey>): Promise<Reply<typeof revokeKey>> {
    return this.access.revokeKey(who, params.tenant, params.id);
  }
}
