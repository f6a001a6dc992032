import { Controller, Inject, Module } from "@nestjs/common";
import { compilerQueries, handOffs, type MessageOf, type RequestOf } from "@reprise/contracts";
import { CONTEXT, type ErasureNotice, type ServiceContext } from "@reprise/platform/context";
import { type HandOffDelivery, OnErasure, OnHandOff, OnQuery } from "@reprise/platform/nest";
import type { AnalysisResult } from "./analysis/analyze.ts";
import { Analyzer } from "./analysis/analyzer.ts";

/** Most of these only wait: for a worker, the catalogue or the learner. */
const CONCURRENCY = 32;

@Controller()
class AnalyzerController {
  readonly #analyzer: Analyzer;

  constructor(@Inject(CONTEXT) context: ServiceContext) {
    this.#analyzer = new Analyzer(context);
  }

  @OnHandOff(handOffs.codeSubmitted, { concurrency: CONCURRENCY })
  submitted(
    { submission }: MessageOf<typeof handOffs.codeSubmitted>,
    delivery: HandOffDelivery,
  ): Promise<void> {
    return this.#analyzer.onSubmitted(submission, delivery);
  }

  @OnQuery(compilerQueries.analyze)
  analyze({ tenant, program, limits }: RequestOf<typeof compilerQueries.analyze>): Promise<AnalysisResult> {
    return this.#analyzer.analyze(tenant, program, limits);
  }

  @OnErasure()
  async forget({ tenant }: ErasureNotice): Promise<void> {
    this.#analyzer.forget(tenant);
  }
}

@Module({ controllers: [AnalyzerController] })
export class AnalyzerModule {}
