import { Inject, Module, type OnModuleDestroy } from "@nestjs/common";
import type { Bus } from "@reprise/bus";
import { Journals, Signer } from "@reprise/journal";
import { Compiler } from "@reprise/platform/compiling";
import type { Logger } from "@reprise/platform/logging";
import { provide, provideFactory, setting, shared, type Token, token } from "@reprise/platform/nest";
import type { Meter } from "@reprise/platform/telemetry";
import { createSandbox, type Sandbox, type SandboxSettings } from "@reprise/sandbox";
import { CacheModule, READ_CACHES } from "../cache/cache.module.ts";
import { ResultCache } from "../cache/result-cache.ts";
import { SuspendedRuns } from "../run/suspended-runs.ts";
import { TOOLBOX, ToolsModule } from "../tools/tools.module.ts";
import { LifecycleController } from "./lifecycle.controller.ts";
import { RunWorker, type WorkerDependencies } from "./run-worker.ts";

export const SANDBOX: Token<Sandbox> = token("sandbox");
/** One that the process has started already, if any. */
export const GIVEN_SANDBOX: Token<Sandbox | null> = token("given sandbox");

type SandboxDependencies = SandboxSettings & { logger: Logger; meter: Meter; given: Sandbox | null };

async function startSandbox({ logger, meter, given, ...config }: SandboxDependencies): Promise<Sandbox> {
  const sandbox = given ?? createSandbox({ logger, meter, config });
  if (config.sandbox.confinement !== "required") return sandbox;
  try {
    await sandbox.confinement();
    return sandbox;
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}

/** Claims runs, holds them, and wakes those that are due. */
@Module({
  imports: [ToolsModule, CacheModule],
  controllers: [LifecycleController],
  providers: [
    { provide: Journals, inject: [shared("bus")], useFactory: (bus: Bus) => new Journals(bus) },
    { provide: Signer, inject: [shared("secretKey")], useFactory: (key: Buffer) => new Signer(key) },
    provide(Compiler, { messenger: shared("messenger") }),
    provideFactory(
      SANDBOX,
      {
        logger: shared("logger"),
        meter: shared("meter"),
        given: GIVEN_SANDBOX,
        limits: setting("limits"),
        timeZone: setting("timeZone"),
        sandbox: setting("sandbox"),
      },
      startSandbox,
    ),
    provide(SuspendedRuns, { journals: Journals, executor: setting("executor") }),
    provideFactory(
      RunWorker,
      {
        bus: shared("bus"),
        messenger: shared("messenger"),
        control: shared("control"),
        logger: shared("logger"),
        meter: shared("meter"),
        tracer: shared("tracer"),
        decisions: setting("decisions"),
        journals: Journals,
        signer: Signer,
        sandbox: SANDBOX,
        suspended: SuspendedRuns,
        toolbox: TOOLBOX,
        compiler: Compiler,
        cache: ResultCache,
        readCaches: READ_CACHES,
      },
      (dependencies: Omit<WorkerDependencies, "forcesResume">) =>
        new RunWorker({ ...dependencies, forcesResume: process.env.REPRISE_FORCE_RESUME === "1" }),
    ),
  ],
  exports: [RunWorker, SuspendedRuns, Journals, Signer, Compiler, SANDBOX],
})
export class LifecycleModule implements OnModuleDestroy {
  constructor(@Inject(SANDBOX) private readonly sandbox: Sandbox) {}

  onModuleDestroy(): Promise<void> {
    return this.sandbox.close();
  }
}
