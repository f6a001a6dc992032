import { DEFAULT_TENANT } from "@reprise/contracts";
import type { RunningService, ServiceContext } from "@reprise/platform/context";
import { startMicroservice } from "@reprise/platform/nest";
import { CapabilityStore } from "./capabilities/capability-store.ts";
import { Database } from "./database/database.ts";
import { Embedder } from "./embedding/embedder.ts";
import { LearnerModule } from "./learner.module.ts";
import { ProgramGeneralizer } from "./programs/program-generalizer.ts";
import { DATABASE_URL } from "./projection/projection.module.ts";
import { LearningScheduler } from "./training/learning-scheduler.ts";
import { ModelRegistry } from "./training/model-registry.ts";
import { TrainingRunner } from "./training/training-runner.ts";

export interface LearnerOptions {
  /** PostgreSQL with pgvector. Without it, PGlite in the data folder. */
  readonly databaseUrl?: string | undefined;
}

/** Resolves without waiting for the database or the model, since no run may wait for either. */
export async function startLearner(
  context: ServiceContext,
  { databaseUrl }: LearnerOptions = {},
): Promise<RunningService> {
  const logger = context.logger.child({ service: "learner" });
  const providers = [{ provide: DATABASE_URL, useValue: databaseUrl }];
  const service = await startMicroservice(LearnerModule, { ...context, logger }, { providers });
  const database = service.get(Database);
  service.get(LearningScheduler).start();
  return {
    async checkReady() {
      // PGlite is not opened before it is needed.
      if (databaseUrl !== undefined) await database.inTenant(DEFAULT_TENANT, async () => {});
    },
    async stop() {
      const workers = [TrainingRunner, LearningScheduler, ModelRegistry, Embedder, ProgramGeneralizer];
      // Not in Nest's hooks, which follow the handlers: a query that waits for the database or the model is cut short.
      await Promise.all([
        service.stop(),
        ...workers.map((worker) => service.get<RunningService>(worker).stop()),
        database.close(),
      ]);
      await service.get(CapabilityStore).close();
    },
  };
}
