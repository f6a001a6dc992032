import { Controller, Inject } from "@nestjs/common";
import type { Bus } from "@reprise/bus";
import {
  predictionQueries,
  predictRequest,
  SPECULATION_RECORD,
  speculationReport,
  speculationTotals,
  suggestion,
  suggestRequest,
} from "@reprise/contracts";
import { shared } from "@reprise/platform/nest";
import { Route } from "../routing/route-decorator.ts";
import { type Call, type Reply, route } from "../routing/route.ts";
import { LearnerClient } from "./learner-client.ts";

const suggest = route({
  method: "POST",
  path: "/v1/suggest",
  role: "agent",
  summary: "Turns an intent into a task list and the matching program. Runs nothing",
  body: suggestRequest,
  reply: suggestion,
});

const predict = route({
  method: "POST",
  path: "/v1/predict",
  role: "agent",
  summary: "Ranks the next call, with its arguments where they follow from the earlier calls",
  body: predictRequest,
  reply: predictionQueries.predict.reply,
});

const speculation = route({
  method: "GET",
  path: "/v1/speculation",
  role: "agent",
  summary: "How well speculation pays: hit rate, time saved and reads wasted",
  reply: speculationReport,
});

const ranker = route({
  method: "GET",
  path: "/v1/ranker",
  role: "agent",
  summary: "Whether the trained ranker is live, and how its latest training fared",
  reply: predictionQueries.ranker.reply,
});

@Controller()
export class PredictionController {
  constructor(
    @Inject(shared("bus")) private readonly bus: Bus,
    @Inject(LearnerClient) private readonly learner: LearnerClient,
  ) {}

  @Route(suggest)
  suggest({ who, body }: Call<typeof suggest>): Promise<Reply<typeof suggest>> {
    return this.learner.ask(predictionQueries.suggest, { ...body, tenant: who.tenant });
  }

  @Route(predict)
  predict({ who, body }: Call<typeof predict>): Promise<Reply<typeof predict>> {
    return this.learner.ask(predictionQueries.predict, { ...body, tenant: who.tenant });
  }

  @Route(ranker)
  ranker({ who }: Call<typeof ranker>): Promise<Reply<typeof ranker>> {
    return this.learner.ask(predictionQueries.ranker, { tenant: who.tenant });
  }

  @Route(speculation)
  async speculation({ who }: Call<typeof speculation>): Promise<Reply<typeof speculation>> {
    const stored = await this.bus.records.get(who.tenant, SPECULATION_RECORD);
    const totals = speculationTotals.parse(JSON.parse(stored?.value ?? "{}"));
    const known = totals.hits + totals.wasted;
    return { ...totals, hitRate: known === 0 ? null : totals.hits / known };
  }
}
