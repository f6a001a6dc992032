import { Controller, Inject } from "@nestjs/common";
import { quotaChange, tenantId, usage, type Usage } from "@reprise/contracts";
import { z } from "zod";
import { Access } from "../access/access.ts";
import { Route } from "../http/route-decorator.ts";
import { type Call, route } from "../http/route.ts";
import { expectedBy, ifMatch, versionField, withETag } from "../http/versions.ts";
import { QuotaKeeper } from "./quota-keeper.ts";

const ofTenant = z.object({ tenant: tenantId });

const ownUsage = route({
  method: "GET",
  path: "/v1/usage",
  role: "agent",
  summary: "The tenant's quotas, and how much of each it uses",
  reply: usage,
});

const usageOf = route({
  method: "GET",
  path: "/v1/tenants/:tenant/usage",
  role: "admin",
  summary: "A tenant's quotas, and how much of each it uses",
  params: ofTenant,
  reply: usage,
});

const change = route({
  method: "PATCH",
  path: "/v1/tenants/:tenant/quotas",
  role: "operator",
  summary: 'Changes the quotas that are named. null is no limit, and "default" the configuration\'s value',
  params: ofTenant,
  headers: ifMatch,
  body: quotaChange.extend(versionField),
  reply: usage,
});

@Controller()
export class QuotasController {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(QuotaKeeper) private readonly quotas: QuotaKeeper,
  ) {}

  @Route(ownUsage)
  async ownUsage({ who, response }: Call<typeof ownUsage>): Promise<Usage> {
    return withETag(response, await this.quotas.usage(who.tenant));
  }

  @Route(usageOf)
  async usageOf({ who, params: { tenant }, response }: Call<typeof usageOf>): Promise<Usage> {
    await this.access.checkManages(who, tenant);
    return withETag(response, await this.quotas.usage(tenant));
  }

  @Route(change)
  async change({ who, params: { tenant }, headers, body, response }: Call<typeof change>): Promise<Usage> {
    const { version, ...amounts } = body;
    await this.access.checkManages(who, tenant);
    await this.quotas.change(who, tenant, amounts, expectedBy(headers, version));
    return withETag(response, await this.quotas.usage(tenant));
  }
}
