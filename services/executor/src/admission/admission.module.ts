import { Controller, Inject, Module } from "@nestjs/common";
import { handOffs, type MessageOf } from "@reprise/contracts";
import { Journals } from "@reprise/journal";
import { Compiler } from "@reprise/platform/compiling";
import { type HandOffDelivery, OnHandOff, provide, setting, shared } from "@reprise/platform/nest";
import { LifecycleModule } from "../lifecycle/lifecycle.module.ts";
import { RunWorker } from "../lifecycle/run-worker.ts";
import { Admission } from "./admission.ts";

@Controller()
class AdmissionController {
  constructor(@Inject(Admission) private readonly admission: Admission) {}

  // A run that is claimed at once keeps its handler busy, so there are more handlers than slots.
  @OnHandOff(handOffs.dagOptimized, { concurrency: ({ config }) => config.executor.slots + 64 })
  admit(
    { submission, plan }: MessageOf<typeof handOffs.dagOptimized>,
    delivery: HandOffDelivery,
  ): Promise<void> {
    return this.admission.admitPlan(submission, plan, delivery);
  }

  @OnHandOff(handOffs.codeRefused, { concurrency: 32 })
  refuse(
    { submission, error }: MessageOf<typeof handOffs.codeRefused>,
    { attempt }: HandOffDelivery,
  ): Promise<void> {
    return this.admission.admitRefusal(submission, error, attempt);
  }
}

@Module({
  imports: [LifecycleModule],
  controllers: [AdmissionController],
  providers: [
    provide(Admission, {
      control: shared("control"),
      messenger: shared("messenger"),
      logger: shared("logger"),
      quotas: setting("quotas"),
      journals: Journals,
      compiler: Compiler,
      worker: RunWorker,
    }),
  ],
})
export class AdmissionModule {}
