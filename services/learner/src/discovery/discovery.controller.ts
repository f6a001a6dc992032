import { Controller, Inject } from "@nestjs/common";
import {
  type LearnerReply as Reply,
  type LearnerRequest as Request,
  learnerQueries as queries,
  type Prediction,
  predictionQueries,
  type RequestOf,
  type Suggestion,
} from "@reprise/contracts";
import { OnQuery } from "@reprise/platform/nest";
import { ClusterPromoter } from "../capabilities/cluster-promoter.ts";
import { TenantViews } from "../projection/tenant-views.ts";
import { Discovery } from "./discovery.ts";
import { Recommender } from "./recommender.ts";

@Controller()
export class DiscoveryController {
  constructor(
    @Inject(Discovery) private readonly discovery: Discovery,
    @Inject(Recommender) private readonly recommender: Recommender,
    @Inject(ClusterPromoter) private readonly clusters: ClusterPromoter,
    @Inject(TenantViews) private readonly views: TenantViews,
  ) {}

  @OnQuery(queries.discover)
  async discover({ tenant, intent, limit, waitMs, afterRun }: Request<"discover">): Reply<"discover"> {
    if (afterRun !== undefined) await this.views.untilArrived(tenant, afterRun);
    return this.discovery.discover(tenant, intent, limit, waitMs);
  }

  @OnQuery(queries.match)
  match(request: Request<"match">): Reply<"match"> {
    return this.recommender.match(request);
  }

  @OnQuery(predictionQueries.predict)
  async predict(
    request: RequestOf<typeof predictionQueries.predict>,
  ): Promise<{ predictions: Prediction[] }> {
    return { predictions: await this.recommender.predict(request) };
  }

  @OnQuery(predictionQueries.suggest)
  suggest(request: RequestOf<typeof predictionQueries.suggest>): Promise<Suggestion> {
    return this.recommender.suggest(request);
  }

  @OnQuery(queries.graph)
  graph({ tenant }: Request<"graph">): Reply<"graph"> {
    return this.clusters.reconcile(tenant);
  }

  @OnQuery(queries.path)
  async path({ tenant, from, to }: Request<"path">): Reply<"path"> {
    return { path: (await this.views.analyzed(tenant)).graph.path(from, to) };
  }
}
