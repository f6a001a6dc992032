import { Controller, Inject, Module, type OnModuleDestroy } from "@nestjs/common";
import { compilerQueries, type ReplyOf, type RequestOf } from "@reprise/contracts";
import { OnQuery, provide, shared } from "@reprise/platform/nest";
import { AnalysisModule } from "../analysis/analysis.module.ts";
import { Analyzer } from "../analysis/analyzer.ts";
import { Checker } from "./checker.ts";

const { check, refusal } = compilerQueries;

@Controller()
class CheckingController {
  readonly #analyzer: Analyzer;
  readonly #checker: Checker;

  constructor(@Inject(Analyzer) analyzer: Analyzer, @Inject(Checker) checker: Checker) {
    this.#analyzer = analyzer;
    this.#checker = checker;
  }

  @OnQuery(check)
  async check({ tenant, program, limits, results }: RequestOf<typeof check>): Promise<ReplyOf<typeof check>> {
    const result = await this.#analyzer.analyze(tenant, program, limits);
    return result.kind === "analyzed" ? this.#checker.diagnose(tenant, result, results) : { diagnostics: [] };
  }

  @OnQuery(refusal)
  async refusal({ tenant, program, limits }: RequestOf<typeof refusal>): Promise<ReplyOf<typeof refusal>> {
    const result = await this.#analyzer.analyze(tenant, program, limits);
    return { error: result.kind === "analyzed" ? await this.#checker.refusalOf(tenant, result) : undefined };
  }
}

@Module({
  imports: [AnalysisModule],
  controllers: [CheckingController],
  providers: [
    provide(Checker, {
      control: shared("control"),
      messenger: shared("messenger"),
      logger: shared("logger"),
    }),
  ],
  exports: [Checker],
})
export class CheckingModule implements OnModuleDestroy {
  readonly #checker: Checker;

  constructor(@Inject(Checker) checker: Checker) {
    this.#checker = checker;
  }

  onModuleDestroy(): Promise<void> {
    return this.#checker.close();
  }
}
