import { Controller, Inject } from "@nestjs/common";
import {
  predictionQueries as queries,
  type Prediction,
  type RankerReport,
  type RequestOf,
  type Suggestion,
} from "@reprise/contracts";
import { OnQuery } from "@reprise/platform/nest";
import { LEARNER, type LearnerCore } from "../core.ts";
import { Foresight } from "./foresight.ts";

@Controller()
export class ForesightController {
  readonly #foresight: Foresight;

  constructor(@Inject(LEARNER) core: LearnerCore) {
    this.#foresight = new Foresight(core);
    core.extend(this.#foresight);
  }

  @OnQuery(queries.predict)
  async predict(request: RequestOf<typeof queries.predict>): Promise<{ predictions: Prediction[] }> {
    return { predictions: await this.#foresight.predict(request) };
  }

  @OnQuery(queries.ranker)
  ranker({ tenant }: RequestOf<typeof queries.ranker>): Promise<RankerReport> {
    return this.#foresight.report(tenant);
  }

  @OnQuery(queries.suggest)
  suggest(request: RequestOf<typeof queries.suggest>): Promise<Suggestion> {
    return this.#foresight.suggest(request);
  }
}
