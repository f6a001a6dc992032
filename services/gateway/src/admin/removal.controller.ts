import { Controller, Inject } from "@nestjs/common";
import {
  erasure,
  type Erasure,
  runCopy,
  type RunCopy,
  tenantDeletion,
  type TenantDeletion,
} from "@reprise/contracts";
import type { ErasureNotice } from "@reprise/platform/context";
import { OnErasure } from "@reprise/platform/nest";
import { z } from "zod";
import { QuotaEnforcer } from "../quotas/quota-enforcer.ts";
import { ofRun, ofTenant } from "../routing/parameters.ts";
import { Route } from "../routing/route-decorator.ts";
import { type Call, route } from "../routing/route.ts";
import { DecisionInbox } from "../runs/inbox.ts";
import { RecentJournals } from "../runs/recent-journals.ts";
import { RecentPlans } from "../runs/recent-plans.ts";
import { RecentSearches } from "../runs/recent-searches.ts";
import { Removal } from "./removal.ts";

const mayHaveExpired = z.object({
  expired: z.stringbool().default(false).describe("Goes on although the run itself has expired"),
});

const listCopies = route({
  method: "GET",
  path: "/v1/runs/:run/copies",
  role: "admin",
  summary: "Lists the runs that hold this one's data, and would be erased with it",
  params: ofRun,
  query: mayHaveExpired,
  reply: z.object({ copies: z.array(runCopy) }),
});

const eraseRun = route({
  method: "DELETE",
  path: "/v1/runs/:run",
  role: "admin",
  summary: "Erases a run that has ended, its copies, and what was learned from them",
  params: ofRun,
  query: mayHaveExpired,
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
    @Inject(RecentSearches) private readonly searches: RecentSearches,
    @Inject(RecentPlans) private readonly plans: RecentPlans,
    @Inject(DecisionInbox) private readonly inbox: DecisionInbox,
    @Inject(QuotaEnforcer) private readonly quotas: QuotaEnforcer,
  ) {}

  @OnErasure()
  async forget({ tenant }: ErasureNotice): Promise<void> {
    for (const cache of [this.journals, this.plans, this.searches, this.inbox, this.quotas])
      cache.forget(tenant);
  }

  @Route(listCopies)
  async listCopies({ who, params, query }: Call<typeof listCopies>): Promise<{ copies: RunCopy[] }> {
    return { copies: await this.removal.copiesOf(who.tenant, params.run, query.expired) };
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
