// Each service is loaded only by a process that hosts it.
import type { RunningService, ServiceContext } from "@reprise/platform/context";

/** In the order in which they start. The executor is first because its servers take longest to come up. */
export const SERVICE_NAMES = ["executor", "analyzer", "optimizer", "gateway", "agent", "learner"] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];

export interface StartOptions {
  readonly host: string;
  readonly port: number;
  readonly operatorKey: string;
  readonly formatCommand?: ((verb: string, run: string) => string) | undefined;
  readonly databaseUrl?: string | undefined;
}

export interface RunningGateway extends RunningService {
  readonly url: string;
  activeRequests(): number;
}

type Starter = (context: ServiceContext, options: StartOptions) => Promise<RunningService>;

/** The sandbox's process is started first, to come up on another core while Nest and the services load. */
async function startExecutor(context: ServiceContext): Promise<RunningService> {
  const sandbox = (await import("@reprise/sandbox")).createSandbox(context);
  try {
    return await (await import("@reprise/services/executor")).startExecutor(context, { sandbox });
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}

export const STARTERS: Record<ServiceName, Starter> = {
  executor: startExecutor,
  analyzer: async (context) => (await import("@reprise/services/analyzer")).startAnalyzer(context),
  optimizer: async (context) => (await import("@reprise/services/optimizer")).startOptimizer(context),
  gateway: async (context, options) =>
    (await import("@reprise/services/gateway")).startGateway(context, options),
  agent: async (context) =>
    Object.keys(context.config.models).length === 0
      ? { stop: async () => {} }
      : (await import("@reprise/services/agent")).startAgent(context),
  learner: async (context, options) =>
    (await import("@reprise/services/learner")).startLearner(context, options),
};
