import { Controller, Inject } from "@nestjs/common";
import { quotaChange, usage, type Usage } from "@reprise/contracts";
import { Access } from "../access/access.ts";
import { ofTenant } from "../routing/parameters.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, route } from "../routing/route.ts";
import { expectedBy, ifMatch, versionField } from "../routing/versions.ts";
import { QuotaEnforcer } from "./quota-enforcer.ts";

const ownUsage = route({
  method: "GET",
  path: "/v1/usage",
  role: "agent",
  summary: "The tenant's quotas, and how much of each it uses",
  reply: usage,
  etag: true,
});

const usageOf = route({
  method: "GET",
  path: "/v1/tenants/:tenant/usage",
  role: "admin",
  summary: "A tenant's quotas, and how much of each it uses",
  params: ofTenant,
  reply: usage,
  etag: true,
});

const change = route({
  method: "PATCH",
  frees: true,
  path: "/v1/tenants/:tenant/quotas",
  role: "operator",
  summary: 'Changes the quotas that are named. null is no limit, and "default" the configuration\'s value',
  params: ofTenant,
  headers: ifMatch,
  body: quotaChange.extend(versionField),
  reply: usage,
  etag: true,
});

@Controller()
export class QuotasController {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(QuotaEnforcer) private readonly quotas: QuotaEnforcer,
  ) {}

  @Route(ownUsage)
  ownUsage({ who }: Call<typeof ownUsage>): Promise<Usage> {
    return this.quotas.usage(who.tenant);
  }

  @Route(usageOf)
  async usageOf({ who, params: { tenant } }: Call<typeof usageOf>): Promise<Usage> {
    await this.access.checkManages(who, tenant);
    return this.quotas.usage(tenant);
  }

  @Route(change)
  async change({ who, params: { tenant }, headers, body }: Call<typeof change>): Promise<Usage> {
    const { version, ...amounts } = body;
    await this.access.checkManages(who, tenant);
    await this.quotas.change(who, tenant, amounts, expectedBy(headers, version));
    return this.quotas.usage(tenant);
  }
}
