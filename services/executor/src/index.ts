import { randomUUID } from "node:crypto";
import { Module } from "@nestjs/common";
import { Journals, Signer } from "@reprise/journal";
import { Compiler } from "@reprise/platform/compiling";
import type { RunningService, ServiceContext } from "@reprise/platform/context";
import { startMicroservice } from "@reprise/platform/nest";
import { createSandbox } from "@reprise/sandbox";
import { ResultCache } from "./cache/result-cache.ts";
import { ExecutorController } from "./executor.controller.ts";
import { Executor } from "./executor.ts";
import { observedToolbox, startCounting } from "./observe.ts";
import { RemovalController } from "./removal/removal.controller.ts";
import type { Engine } from "./run/engine.ts";
import { Speculator } from "./speculation/speculator.ts";
import { createToolbox } from "./tools/index.ts";

@Module({ controllers: [ExecutorController, RemovalController] })
class ExecutorModule {}

export type ExecutorOptions = Partial<Pick<Engine, "toolbox" | "sandbox" | "forcesResume">>;

async function createEngine(context: ServiceContext, options: ExecutorOptions): Promise<Engine> {
  const toolbox = options.toolbox ?? observedToolbox(context, createToolbox(context));
  const cache = new ResultCache(context, toolbox);
  return {
    id: randomUUID(),
    context,
    journals: new Journals(context.bus),
    signer: new Signer(context.secretKey),
    sandbox: options.sandbox ?? createSandbox(context),
    toolbox,
    compiler: new Compiler(context),
    cache,
    shortcuts: [cache, await Speculator.start(context, toolbox)],
    forcesResume: options.forcesResume ?? process.env.REPRISE_FORCE_RESUME === "1",
  };
}

export async function startExecutor(
  context: ServiceContext,
  options: ExecutorOptions = {},
): Promise<RunningService> {
  startCounting(context);
  const executor = new Executor(await createEngine(context, options));
  await executor.start();
  const providers = [{ provide: Executor, useValue: executor }];
  const service = await startMicroservice(ExecutorModule, context, { providers });
  return {
    checkReady: () => executor.engine.toolbox.loaded,
    async stop() {
      const stopped = service.stop();
      executor.keeper.drain(context.config.executor.drainMs);
      await stopped;
      await executor.close();
    },
  };
}
