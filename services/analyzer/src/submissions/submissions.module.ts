import { Controller, Inject, Module } from "@nestjs/common";
import { handOffs, type MessageOf } from "@reprise/contracts";
import { type HandOffDelivery, OnHandOff, provide, shared } from "@reprise/platform/nest";
import { AnalysisModule } from "../analysis/analysis.module.ts";
import { Analyzer } from "../analysis/analyzer.ts";
import { Checker } from "../checking/checker.ts";
import { CheckingModule } from "../checking/checking.module.ts";
import { SubmissionHandler } from "./submission-handler.ts";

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
