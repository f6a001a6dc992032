import { Controller, Inject, type OnModuleDestroy, type OnModuleInit } from "@nestjs/common";
import type { Stop } from "@reprise/bus";
import { erasure, type Erasure, tenantDeletion, type TenantDeletion, tenantId } from "@reprise/contracts";
import { CONTEXT, onErasure, type ServiceContext } from "@reprise/platform/context";
import { z } from "zod";
import { Route } from "../http/route-decorator.ts";
import { type Call, route } from "../http/route.ts";
import { QuotaKeeper } from "../quotas/quota-keeper.ts";
import { ofRun } from "../runs/parameters.ts";
import { Runs } from "../runs/runs.ts";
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
  params: z.object({ tenant: tenantId }),
  reply: tenantDeletion,
});

@Controller()
export class RemovalController implements OnModuleInit, OnModuleDestroy {
  #stopListening: Stop | undefined;

  constructor(
    @Inject(CONTEXT) private readonly context: ServiceContext,
    @Inject(Removal) private readonly removal: Removal,
    @Inject(Runs) private readonly runs: Runs,
    @Inject(QuotaKeeper) private readonly quotas: QuotaKeeper,
  ) {}

  async onModuleInit(): Promise<void> {
    this.#stopListening = await onErasure(this.context, ({ tenant }) => {
      this.runs.forget(tenant);
      this.quotas.forget(tenant);
    });
  }

  async onModuleDestroy(): Promise<void> {
    await this.#stopListening?.();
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
