import { Controller, Inject } from "@nestjs/common";
import { erasure, type Erasure, tenantDeletion, type TenantDeletion } from "@reprise/contracts";
import type { ErasureNotice } from "@reprise/platform/context";
import { OnErasure } from "@reprise/platform/nest";
import { z } from "zod";
import { QuotaEnforcer } from "../quotas/quota-enforcer.ts";
import { ofRun, ofTenant } from "../routing/parameters.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, route } from "../routing/route.ts";
import { DecisionInbox } from "../runs/inbox.ts";
import { RecentJournals } from "../runs/recent-journals.ts";
import { Removal } from "./removal.ts";

const eraseRun = route({
  method: "DELETE",
  path: "/v1/runs/:run",
  role: "admin",
  summary: "Erases a run that has ended, and what was learned from it",
  params: ofRun,
  query: z.object({
    expired: z
      .stringbool()
      .default(false)
      .describe("Erases what was learned, although the run itself has expired"),
  }),
  reply: erasure,
});

const deleteTenant = route({
  method: "DELETE",
  path: "/v1/tenants/:tenant",
  role: "operator",
  summary: "Deletes a tenant and all that it has",
  params: ofTenant,
  reply: tenantDeletion,
});

@Controller()
export class RemovalController {
  constructor(
    @Inject(Removal) private readonly removal: Removal,
    @Inject(RecentJournals) private readonly journals: RecentJournals,
    @Inject(DecisionInbox) private readonly inbox: DecisionInbox,
    @Inject(QuotaEnforcer) private readonly quotas: QuotaEnforcer,
  ) {}

  @OnErasure()
  async forget({ tenant }: ErasureNotice): Promise<void> {
    for (const cache of [this.journals, this.inbox, this.quotas]) cache.forget(tenant);
  }

  @Route(eraseRun)
  eraseRun({ who, params, query }: Call<typeof eraseRun>): Promise<Erasure> {
    return this.removal.eraseRun(who, params.run, query.expired);
  }

  @Route(deleteTenant)
  deleteTenant({ who, params, signal }: Call<typeof deleteTenant>): Promise<TenantDeletion> {
    return this.removal.deleteTenant(who, params.tenant, signal);
  }
}
