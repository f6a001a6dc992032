import { tryLock } from "@reprise/data-folder";
import type { RunningService, ServiceContext } from "@reprise/platform/context";
import { startInBackground } from "./background-start.ts";
import {
  type RunningGateway,
  SERVICE_NAMES,
  type ServiceName,
  STARTERS,
  type StartOptions,
} from "./starters.ts";

interface ServicesOptions extends StartOptions {
  readonly services: readonly ServiceName[];
  /** Leaves the processor to the first run for this long. */
  readonly learnerDelayMs?: number;
}

export interface RunningServices extends RunningService {
  readonly gateway: RunningGateway | undefined;
  readonly byName: ReadonlyMap<ServiceName, RunningService>;
}

/** Two processes that open one embedded database silently lose rows. */
async function startLearner(context: ServiceContext, options: StartOptions): Promise<RunningService> {
  const start = STARTERS.learner;
  if (options.databaseUrl !== undefined) return start(context, options);
  const lock = tryLock(context.dataDir, "learner");
  if (!lock) throw new Error(`Another learner uses ${context.dataDir}. Replicas need REPRISE_DATABASE_URL.`);
  try {
    const learner = await start(context, options);
    return { stop: () => learner.stop().finally(() => lock.release()) };
  } catch (error) {
    lock.release();
    throw error;
  }
}

/** Resolves once all but the learner have started. If one fails, those before it are stopped. */
export async function startServices(
  context: ServiceContext,
  options: ServicesOptions,
): Promise<RunningServices> {
  const { logger } = context;
  const running = new Map<ServiceName, RunningService>();
  const stopOne = async (service: ServiceName) => {
    await running
      .get(service)
      ?.stop()
      .catch((error: unknown) => logger.error({ err: error, service }, "A service did not stop cleanly."));
  };
  const stop = async () => {
    // Requests that are being answered still need the others.
    await stopOne("gateway");
    await Promise.all(SERVICE_NAMES.filter((name) => name !== "gateway").map(stopOne));
  };
  try {
    for (const name of SERVICE_NAMES.filter((known) => options.services.includes(known))) {
      const service =
        name === "learner"
          ? startInBackground({
              start: () => startLearner(context, options),
              delayMs: options.learnerDelayMs ?? 0,
              logger,
            })
          : await STARTERS[name](context, options);
      running.set(name, service);
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { gateway: running.get("gateway") as RunningGateway | undefined, byName: running, stop };
}
