import { Controller, Inject, Module } from "@nestjs/common";
import { executorQueries, handOffs, type MessageOf, type ReplyOf, type RequestOf } from "@reprise/contracts";
import { Journals } from "@reprise/journal";
import { Compiler } from "@reprise/platform/compiling";
import { OnHandOff, OnQuery, provide, setting, shared } from "@reprise/platform/nest";
import { LifecycleModule } from "../lifecycle/lifecycle.module.ts";
import { PreviewModule } from "../preview/preview.module.ts";
import { Previewer } from "../preview/previewer.ts";
import { TOOLBOX, ToolsModule } from "../tools/tools.module.ts";
import { CapabilityChecker } from "./capability-checker.ts";

const { checkCapability } = executorQueries;
/** Half of a tenant's previews, so that checks leave room for those that people wait for. */
const CHECKS_AT_ONCE = 2;

@Controller()
class HealthController {
  constructor(@Inject(CapabilityChecker) private readonly checker: CapabilityChecker) {}

  @OnQuery(checkCapability)
  check(request: RequestOf<typeof checkCapability>): Promise<ReplyOf<typeof checkCapability>> {
    return this.checker.checkOnRequest(request);
  }

  @OnHandOff(handOffs.checkDue, { concurrency: CHECKS_AT_ONCE })
  checkIfDue(message: MessageOf<typeof handOffs.checkDue>): Promise<void> {
    return this.checker.checkIfDue(message);
  }
}

@Module({
  imports: [LifecycleModule, PreviewModule, ToolsModule],
  controllers: [HealthController],
  providers: [
    provide(CapabilityChecker, {
      control: shared("control"),
      messenger: shared("messenger"),
      limits: setting("limits"),
      timeZone: setting("timeZone"),
      journals: Journals,
      compiler: Compiler,
      previewer: Previewer,
      toolbox: TOOLBOX,
    }),
  ],
})
export class HealthModule {}
