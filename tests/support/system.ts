// Reprise's services in the test's own process, behind a real gateway and in front of a recording server.
import { connectJetStream } from "@reprise/bus";
import { GatewayClient } from "@reprise/client";
import type { Answer, Command, RunRequest, RunView } from "@reprise/contracts";
import type { ServiceContext } from "@reprise/platform/context";
import { createLogger } from "@reprise/platform/logging";
import { type Monitor, type RunningServices, type ServiceName, startServices } from "@reprise/server";
import { Lab, testContext, until } from "@reprise/testing";

export const OPERATOR_KEY = "operator-key-for-tests";
export const CORE_SERVICES: readonly ServiceName[] = ["gateway", "analyzer", "optimizer", "executor"];
export const WAIT = { waitMs: 60_000 };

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
  /** Answers the run's first open decision. */
  decide(run: RunView, answer: Answer): Promise<RunView>;
  steer(run: { id: string }, command: Command): Promise<RunView>;
  ended(id: string): Promise<RunView>;
  untilEvent(id: string, type: string): Promise<unknown>;
  /** The `value` of each write that the lab has had. */
  written(): unknown[];
  /** How many calls to this tool the lab has had. */
  callsTo(tool: string): number;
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

/** Asks until the gateway refuses, with this code or these words. */
export function untilRefused(ask: () => Promise<unknown>, reason = ""): Promise<boolean> {
  const isIt = ({ code, message }: Error & { code?: string }) => `${code} ${message}`.includes(reason);
  return until(() => ask().then(() => false, isIt));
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
    run: (code, rest) => client.submit({ code, ...rest }, WAIT),
    decide: (run, answer) => client.decide(run.id, run.pending[0]?.id ?? "none", answer, WAIT),
    steer: (run, command) => client.command(run.id, command, WAIT),
    ended: (id) => client.run(id, { ...WAIT, until: "ended" }),
    untilEvent: (id, type) =>
      until(async () => (await client.events(id)).events.some((it) => it.type === type)),
    written: () => lab.writes.map(({ args }) => args["value"]),
    callsTo: (tool) => lab.calls.filter((call) => call.tool === tool).length,
    async restart() {
      await running.stop();
      running = await start(Number(new URL(client.url).port));
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
