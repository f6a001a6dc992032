import { Controller, Inject } from "@nestjs/common";
import {
  learnerQueries,
  predictionQueries,
  type RankerReport,
  type TrainingStatus,
} from "@reprise/contracts";
import { OnQuery } from "@reprise/platform/nest";
import { TenantViews } from "../projection/tenant-views.ts";
import { ModelRegistry } from "./model-registry.ts";
import { TrainingRunner } from "./training-runner.ts";

@Controller()
export class TrainingController {
  constructor(
    @Inject(TrainingRunner) private readonly training: TrainingRunner,
    @Inject(ModelRegistry) private readonly models: ModelRegistry,
    @Inject(TenantViews) private readonly views: TenantViews,
  ) {}

  @OnQuery(learnerQueries.train)
  train({ tenant }: { tenant: string }): Promise<TrainingStatus> {
    return this.training.request(tenant);
  }

  @OnQuery(learnerQueries.trainingStatus)
  status({ tenant }: { tenant: string }): Promise<TrainingStatus> {
    return this.training.status(tenant);
  }

  @OnQuery(predictionQueries.ranker)
  async ranker({ tenant }: { tenant: string }): Promise<RankerReport> {
    return this.models.report(await this.views.of(tenant));
  }
}
