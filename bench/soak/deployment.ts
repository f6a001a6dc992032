// The built product in one of its two shapes, with everything that the load calls.
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { GatewayClient } from "@reprise/client";
import { calling, freePort, Lab, ScriptedModel, startNats, startPostgres } from "@reprise/testing";
import { Project, type ServerHandle } from "../../tests/support/product.ts";
import { labConfig, untilReady } from "../../tests/support/system.ts";

export const SHAPES = ["hosted", "embedded"] as const;
export type Shape = (typeof SHAPES)[number];

export const FILE_TEXT = "north south";
export const CHAT_ANSWER = "There are four.";

const HOSTED = ["gateway", "analyzer", "optimizer", "executor 1", "executor 2", "learner", "agent"];
const PROBE = pathToFileURL(join(import.meta.dirname, "soak", "probe.entry.js"));

export interface Deployment {
  readonly shape: Shape;
  readonly project: Project;
  readonly lab: Lab;
  readonly operator: GatewayClient;
  readonly processes: ReadonlyMap<string, ServerHandle>;
  /** Where a hosted one's NATS server tells of its consumers and subscriptions. */
  readonly natsMonitorUrl: string | undefined;
}

function configOf(lab: Lab, model: ScriptedModel): object {
  const server = "@modelcontextprotocol/server-filesystem/dist/index.js";
  const files = {
    command: process.execPath,
    args: [createRequire(import.meta.url).resolve(server), "files"],
  };
  const auto = { approvalMode: "auto" };
  return {
    ...labConfig(lab),
    mcpServers: { lab: { url: lab.url }, gated: { url: lab.url }, files, own: { ...files, stateful: true } },
    permissions: { lab: auto, gated: { approvalMode: "writes" }, files: auto, own: auto },
    models: { scripted: { url: model.url, model: "scripted" } },
    tenantServers: { allow: ["127.0.0.1"] },
  };
}

async function startStores(held: AsyncDisposableStack): Promise<{ env: object; natsMonitorUrl: string }> {
  const monitor = `127.0.0.1:${await freePort()}`;
  const nats = held.adopt(await startNats({ config: `http: "${monitor}"`, isCurrent: true }), (it) =>
    it.stop(),
  );
  const postgres = held.adopt(await startPostgres(), (it) => it.stop());
  return {
    env: { REPRISE_NATS_URL: nats.url, REPRISE_DATABASE_URL: postgres.url },
    natsMonitorUrl: `http://${monitor}`,
  };
}

/** `held` ends it. */
export async function deploy(
  held: AsyncDisposableStack,
  shape: Shape,
  isLeaky: boolean,
): Promise<Deployment> {
  const lab = held.adopt(await new Lab().listen(), (it) => it.close());
  const model = held.adopt(await new ScriptedModel().listen(), (it) => it.close());
  model.otherwise(({ messages }) => (messages.at(-1)?.role === "tool" ? CHAT_ANSWER : calling("lab__users")));
  const stores = shape === "hosted" ? await startStores(held) : undefined;
  const project = held.use(
    new Project(configOf(lab, model), {
      ...stores?.env,
      REPRISE_SECRET_KEY: "a secret that every process of the soak shares",
      NODE_OPTIONS: `--expose-gc --import=${PROBE.href}`,
      SOAK_LEAK: isLeaky ? "1" : "",
    }),
  );
  project.write("files/team.txt", FILE_TEXT);

  const processes = new Map<string, ServerHandle>();
  for (const name of stores ? HOSTED : ["all services"]) {
    const only = stores ? ["--only", name.replace(/ \d$/, "")] : [];
    processes.set(name, await project.serve([...only, "--monitor-port", "0"]));
  }
  await Promise.all(processes.values().map(({ monitorUrl }) => untilReady(monitorUrl)));
  const [{ client: operator }] = [...processes.values()] as [ServerHandle];
  return { shape, project, lab, operator, processes, natsMonitorUrl: stores?.natsMonitorUrl };
}
