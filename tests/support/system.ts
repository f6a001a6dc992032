// Reprise's services in the test's own process, behind a real gateway and in front of a recording server.
import { connectJetStream } from "@reprise/bus";
import { GatewayClient } from "@reprise/client";
import type { RunRequest, RunView } from "@reprise/contracts";
import type { ServiceContext } from "@reprise/platform/context";
import { createLogger } from "@reprise/platform/logging";
import { type Monitor, type RunningServices, type ServiceName, startServices } from "@reprise/server";
import { Lab, testContext, until } from "@reprise/testing";

export const OPERATOR_KEY = "operator-key-for-tests";
const CORE_SERVICES: readonly ServiceName[] = ["gateway", "analyzer", "optimizer", "executor"];
const WAIT_MS = 60_000;

export interface SystemOptions extends Partial<Pick<ServiceContext, "tracer">> {
  /** All but the learner, unless given. The gateway must be among them. */
  readonly services?: readonly ServiceName[];
  /** Laid over `labConfig`, key by key. */
  readonly config?: object;
  readonly lab?: Lab;
  /** The URL of a NATS server, to use JetStream instead of the embedded log. */
  readonly natsUrl?: string;
  readonly databaseUrl?: string;
  /** Copies of each stream, on a cluster. */
  readonly replicas?: number;
  /** Meters the system, and watches its services. */
  readonly monitor?: Monitor;
}

export interface System extends AsyncDisposable {
  readonly lab: Lab;
  readonly context: ServiceContext;
  /** Holds the operator's key. */
  readonly client: GatewayClient;
  /** Gives the run once it has ended or waits. */
  run(code: string, rest?: RunRequest): Promise<RunView>;
  /** Stops the services and starts them again on the same log and port. */
  restart(): Promise<void>;
  stop(): Promise<void>;
}

/** One lab under two names: calls to `lab` go ahead, and writes to `gated` ask first. */
export function labConfig(lab: Lab): object {
  return {
    mcpServers: { lab: { url: lab.url }, gated: { url: lab.url } },
    permissions: { lab: { approvalMode: "auto" }, gated: { approvalMode: "writes" } },
    learning: { embeddings: "off" },
  };
}

export async function untilReady(url: string): Promise<void> {
  const isReady = async () => (await fetch(`${url}/readyz`).catch(() => undefined))?.ok;
  await until(isReady, { what: `${url} to be ready` });
}

export async function startSystem(options: SystemOptions = {}): Promise<System> {
  const { services = CORE_SERVICES, natsUrl, databaseUrl, replicas, monitor, tracer } = options;
  const lab = options.lab ?? (await new Lab().listen());
  const logger = createLogger(process.env.TEST_LOG ?? "silent");
  const bus = natsUrl === undefined ? undefined : await connectJetStream({ url: natsUrl, replicas, logger });
  const config = { ...labConfig(lab), ...options.config };
  const context = await testContext({ config, bus, logger, tracer, meter: monitor?.meter });
  const start = async (port: number): Promise<RunningServices> => {
    const hosting = { services, host: "127.0.0.1", port, operatorKey: OPERATOR_KEY, databaseUrl };
    const started = await startServices(context, hosting);
    if (CORE_SERVICES.every((name) => services.includes(name))) await untilReady(started.gateway?.url ?? "");
    return started;
  };
  let running = await start(0);
  monitor?.watch(context, running.byName);
  const client = new GatewayClient({ url: running.gateway?.url ?? "", key: OPERATOR_KEY });
  const stop = async () => {
    await running.stop();
    await context.close();
    await bus?.close();
    if (!options.lab) await lab.close();
  };
  return {
    lab,
    context,
    client,
    run: (code, rest) => client.submit({ code, ...rest }, { waitMs: WAIT_MS }),
    async restart() {
      await running.stop();
      running = await start(Number(new URL(client.url).port));
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
