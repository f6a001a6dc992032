import { DEFAULT_TENANT } from "@reprise/contracts";
import type { RunningService, ServiceContext } from "@reprise/platform/context";
import { startMicroservice } from "@reprise/platform/nest";
import { LEARNER, LearnerCore, type LearnerOptions } from "./core.ts";
import { LearnerModule } from "./learner.module.ts";

export type { LearnerOptions };

/** Resolves without waiting for the database or the model, since no run may wait for either. */
export async function startLearner(
  context: ServiceContext,
  options: LearnerOptions = {},
): Promise<RunningService> {
  const core = new LearnerCore(context, options);
  const service = await startMicroservice(LearnerModule, context, {
    providers: [{ provide: LEARNER, useValue: core }],
  });
  core.start();
  return {
    async checkReady() {
      // PGlite is not opened before it is needed.
      if (options.databaseUrl !== undefined) await core.database.inTenant(DEFAULT_TENANT, async () => {});
    },
    async stop() {
      // Together, so that a query which waits for the database or the model is cut short.
      await Promise.all([service.stop(), core.stop()]);
    },
  };
}
