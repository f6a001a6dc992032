// Serves the agent over the bus, so that a model's searches and runs take the same way as any caller's.
import { Controller, Inject } from "@nestjs/common";
import { type Discovery, gatewayQueries, type ReplyOf, type RequestOf } from "@reprise/contracts";
import { OnQuery } from "@reprise/platform/nest";
import { withRoleAtMost } from "../access/permissions.ts";
import { Discoverer } from "../discovery/discoverer.ts";
import { QuotaEnforcer } from "../quotas/quota-enforcer.ts";
import { Runs } from "../runs/runs.ts";

const { admit, discover, failureHints, submit } = gatewayQueries;

@Controller()
export class AgentQueriesController {
  constructor(
    @Inject(Runs) private readonly runs: Runs,
    @Inject(Discoverer) private readonly discoverer: Discoverer,
    @Inject(QuotaEnforcer) private readonly quotas: QuotaEnforcer,
  ) {}

  @OnQuery(admit)
  async admit({ tenant }: RequestOf<typeof admit>): Promise<ReplyOf<typeof admit>> {
    await this.quotas.admitRequest(tenant);
    return {};
  }

  @OnQuery(discover)
  discover({ tenant, request }: RequestOf<typeof discover>): Promise<Discovery> {
    return this.discoverer.discover(tenant, request);
  }

  @OnQuery(failureHints)
  async failureHints({
    tenant,
    run,
    by,
  }: RequestOf<typeof failureHints>): Promise<ReplyOf<typeof failureHints>> {
    // Only a caller who waits is given diagnostics.
    const { shapes, diagnostics } = await this.runs.view({ ...by, tenant }, run, { waitMs: 1 });
    return { shapes, diagnostics };
  }

  @OnQuery(submit)
  async submit(asked: RequestOf<typeof submit>): Promise<ReplyOf<typeof submit>> {
    const { tenant, by, conversation, request, idempotencyKey } = asked;
    const model = withRoleAtMost({ ...by, tenant }, "agent");
    const { id } = await this.runs.submit(
      model,
      { ...request, conversation, check: true },
      { idempotencyKey },
    );
    return { run: id };
  }
}
