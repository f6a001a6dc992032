import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, type StreamInfo } from "nats";
import { freePort } from "./free-port.ts";
import { obtainCurrentNats, obtainNats } from "./programs.ts";
import { ServerProcess, type TestServer } from "./server-process.ts";
import { tempFolder } from "./temp-folder.ts";
import { until } from "./until.ts";

export interface NatsOptions {
  /** Text for its configuration file. */
  readonly config?: string;
  /** The release that Reprise is deployed on, rather than the machine's own. */
  readonly isCurrent?: boolean;
}

export interface NatsCluster extends AsyncDisposable {
  /** Of all its servers, with commas between. */
  readonly url: string;
  readonly servers: readonly TestServer[];
  leaderOf(stream: string): Promise<TestServer>;
  /** Resolves once every copy of every stream has caught up with its leader. */
  untilInStep(): Promise<void>;
}

/** A real nats-server with JetStream on loopback. */
export async function startNats({ config = "", isCurrent = false }: NatsOptions = {}): Promise<TestServer> {
  const program = isCurrent ? obtainCurrentNats() : obtainNats();
  const port = await freePort();
  const folder = tempFolder("nats");
  const configFile = join(folder.path, "nats.conf");
  writeFileSync(configFile, `listen: "127.0.0.1:${port}"\n${config}\n`);
  const server = new ServerProcess([program, "-c", configFile, "-js", "-sd", folder.path], "Server is ready");
  const stop = async (): Promise<void> => {
    await server.end("SIGKILL");
    folder.remove();
  };
  await server.start().catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  const url = `nats://127.0.0.1:${port}`;
  const kill = (): Promise<void> => server.end("SIGKILL");
  return { url, port, kill, restart: () => server.restart(), stop, [Symbol.asyncDispose]: stop };
}

async function askCluster<Reply>(url: string, operation: string): Promise<Reply | undefined> {
  const client = await connect({ servers: url.split(",") });
  try {
    const reply = await client.request(`$JS.API.${operation}`).catch(() => undefined);
    return reply?.json<Reply>();
  } finally {
    await client.close();
  }
}

async function isInStep(url: string): Promise<boolean> {
  const { streams, missing } =
    (await askCluster<{ streams?: StreamInfo[]; missing?: string[] }>(url, "STREAM.LIST")) ?? {};
  const isWhole = ({ cluster }: StreamInfo) =>
    cluster?.leader && (cluster.replicas ?? []).every(({ current }) => current);
  return !missing?.length && (streams?.every(isWhole) ?? false);
}

/** Resolves once the servers have elected a leader. */
export async function startNatsCluster(size = 3): Promise<NatsCluster> {
  const ports = await Promise.all(Array.from({ length: size }, freePort));
  const routes = ports.map((port) => `"nats://127.0.0.1:${port}"`).join(",");
  const servers = await Promise.all(
    ports.map((port, index) => {
      const cluster = `cluster { name: test, listen: "127.0.0.1:${port}", routes: [${routes}] }`;
      return startNats({ config: `server_name: "n${index}"\n${cluster}`, isCurrent: true });
    }),
  );
  const url = servers.map((server) => server.url).join();
  await until(async () => (await askCluster<{ total?: number }>(url, "STREAM.NAMES"))?.total === 0);
  const leaderOf = async (stream: string): Promise<TestServer | undefined> => {
    const info = await askCluster<StreamInfo>(url, `STREAM.INFO.${stream}`);
    return servers.find((_, index) => info?.cluster?.leader === `n${index}`);
  };
  return {
    url,
    servers,
    leaderOf: (stream) => until(() => leaderOf(stream), { what: `a leader of ${stream}` }),
    untilInStep: async () => void (await until(() => isInStep(url))),
    [Symbol.asyncDispose]: async () => void (await Promise.all(servers.map((server) => server.stop()))),
  };
}
