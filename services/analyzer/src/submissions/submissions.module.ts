import { Controller, Inject, Module } from "@nestjs/common";
import { compilerQueries, handOffs, type MessageOf, type RequestOf } from "@reprise/contracts";
import { type HandOffDelivery, OnHandOff, OnQuery, provide, shared } from "@reprise/platform/nest";
import { AnalysisModule } from "../analysis/analysis.module.ts";
import { Analyzer } from "../analysis/analyzer.ts";
import { Checker } from "../checking/checker.ts";
import { CheckingModule } from "../checking/checking.module.ts";
import { type Resolved, SubmissionHandler } from "./submission-handler.ts";

/** Most of these only wait: for a worker, the catalogue or the learner. */
const CONCURRENCY = 32;

@Controller()
class SubmissionsController {
  readonly #handler: SubmissionHandler;

  constructor(@Inject(SubmissionHandler) handler: SubmissionHandler) {
    this.#handler = handler;
  }

  @OnHandOff(handOffs.codeSubmitted, { concurrency: CONCURRENCY })
  submitted(message: MessageOf<typeof handOffs.codeSubmitted>, delivery: HandOffDelivery): Promise<void> {
    return this.#handler.handle(message.submission, delivery);
  }

  @OnQuery(compilerQueries.resolve)
  resolve({ submission }: RequestOf<typeof compilerQueries.resolve>): Promise<Resolved> {
    return this.#handler.programOf(submission);
  }
}

@Module({
  imports: [AnalysisModule, CheckingModule],
  controllers: [SubmissionsController],
  providers: [
    provide(SubmissionHandler, {
      analyzer: Analyzer,
      checker: Checker,
      control: shared("control"),
      messenger: shared("messenger"),
      logger: shared("logger"),
    }),
  ],
})
export class SubmissionsModule {}
