import { Module } from "@nestjs/common";
import type { RunningService, ServiceContext } from "@reprise/platform/context";
import { startMicroservice } from "@reprise/platform/nest";
import type { Sandbox } from "@reprise/sandbox";
import { AdmissionModule } from "./admission/admission.module.ts";
import { AuditModule } from "./audit/audit.module.ts";
import { CommandsModule } from "./commands/commands.module.ts";
import { GIVEN_SANDBOX } from "./lifecycle/lifecycle.module.ts";
import { RunWorker } from "./lifecycle/run-worker.ts";
import { HealthModule } from "./health/health.module.ts";
import { PreviewModule } from "./preview/preview.module.ts";
import { RemovalModule } from "./removal/removal.module.ts";
import type { Toolbox } from "./tools/toolbox.ts";
import { GIVEN_TOOLBOX, TOOLBOX } from "./tools/tools.module.ts";

@Module({
  imports: [AdmissionModule, CommandsModule, AuditModule, PreviewModule, HealthModule, RemovalModule],
})
class ExecutorModule {}

export interface ExecutorOptions {
  readonly toolbox?: Toolbox;
  /** It is closed with the executor. */
  readonly sandbox?: Sandbox;
}

export async function startExecutor(
  context: ServiceContext,
  { toolbox, sandbox }: ExecutorOptions = {},
): Promise<RunningService> {
  const providers = [
    { provide: GIVEN_TOOLBOX, useValue: toolbox ?? null },
    { provide: GIVEN_SANDBOX, useValue: sandbox ?? null },
  ];
  const service = await startMicroservice(ExecutorModule, context, { providers });
  const worker = service.get(RunWorker);
  const { loaded } = service.get<Toolbox>(TOOLBOX);
  return {
    checkReady: () => loaded,
    stop() {
      // Stopping waits for the handlers, and those that hold runs end only once the runs are drained.
      const stopped = service.stop();
      worker.drain(context.config.executor.drainMs);
      return stopped;
    },
  };
}
