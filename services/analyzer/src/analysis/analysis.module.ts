import { Controller, Inject, Module, type OnModuleDestroy } from "@nestjs/common";
import { compilerQueries, type ReplyOf, type RequestOf } from "@reprise/contracts";
import type { ErasureNotice } from "@reprise/platform/context";
import { OnErasure, OnQuery, provide, shared } from "@reprise/platform/nest";
import { Analyzer } from "./analyzer.ts";
import { BoundedAnalyzer } from "./bounded-analyzer.ts";

@Controller()
class AnalysisController {
  readonly #analyzer: Analyzer;

  constructor(@Inject(Analyzer) analyzer: Analyzer) {
    this.#analyzer = analyzer;
  }

  @OnQuery(compilerQueries.analyze)
  async analyze({
    tenant,
    program,
    limits,
  }: RequestOf<typeof compilerQueries.analyze>): Promise<ReplyOf<typeof compilerQueries.analyze>> {
    const result = await this.#analyzer.analyze(tenant, program, limits);
    return result.kind === "analyzed" ? { kind: result.kind, analysis: result.analysis } : result;
  }

  @OnQuery(compilerQueries.reads)
  async reads({
    tenant,
    program,
    limits,
  }: RequestOf<typeof compilerQueries.reads>): Promise<ReplyOf<typeof compilerQueries.reads>> {
    const result = await this.#analyzer.analyze(tenant, program, limits);
    const all = (result.kind === "analyzed" ? result.uses : []).flatMap(
      ({ tool, place: call, reads, itemReads = [] }) =>
        "line" in call
          ? [...reads, ...itemReads].map(({ path, at }) => ({ tool, call, path: [...path], at }))
          : [],
    );
    return { reads: all };
  }

  @OnErasure()
  async forget({ tenant }: ErasureNotice): Promise<void> {
    this.#analyzer.forget(tenant);
  }
}

@Module({
  controllers: [AnalysisController],
  providers: [BoundedAnalyzer, provide(Analyzer, { control: shared("control"), bounded: BoundedAnalyzer })],
  exports: [Analyzer],
})
export class AnalysisModule implements OnModuleDestroy {
  readonly #bounded: BoundedAnalyzer;

  constructor(@Inject(BoundedAnalyzer) bounded: BoundedAnalyzer) {
    this.#bounded = bounded;
  }

  onModuleDestroy(): Promise<void> {
    return this.#bounded.close();
  }
}
