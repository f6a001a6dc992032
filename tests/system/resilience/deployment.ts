// A deployment on real JetStream and PostgreSQL, and the faults that can befall it.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { GatewayClient } from "@reprise/client";
import { freePort, type Lab, startNats, startPostgres } from "@reprise/testing";
import { fillNats, smallNats } from "../../support/full-stores.ts";
import { Project, type TestProcess } from "../../support/product.ts";
import { labConfig, OPERATOR_KEY, untilReady } from "../../support/system.ts";

/** Longer than a lease, so that the frozen executor has lost its runs when it wakes. */
const FREEZE_MS = 8000;
/** Longer than a lease too. */
const FULL_MS = 6000;
const PARTS = ["executor", "executor", "gateway", "analyzer,optimizer", "learner"] as const;

export function childrenOf(pid: number | undefined): number[] {
  const table = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" });
  const rows = table.split("\n").map((row) => row.trim().split(/\s+/).map(Number));
  return rows.flatMap(([child, parent]) => (child && parent === pid ? [child] : []));
}

export async function startDeployment(lab: Lab) {
  const [nats, postgres, port] = await Promise.all([startNats(smallNats(64)), startPostgres(), freePort()]);
  const project = new Project(labConfig(lab), {
    REPRISE_NATS_URL: nats.url,
    REPRISE_DATABASE_URL: postgres.url,
    REPRISE_ADMIN_KEY: OPERATOR_KEY,
    REPRISE_SECRET_KEY: "a secret that every replica of the test shares",
  });
  const start = async (only: string): Promise<TestProcess> =>
    (await project.serve(["--only", only, "--port", only === "gateway" ? String(port) : "0"])).process;
  const processes = await Promise.all(PARTS.map(start));
  const url = `http://127.0.0.1:${port}`;
  await untilReady(url);

  const kill = (index: number) => async (): Promise<void> => {
    await processes[index]?.stop("SIGKILL");
    processes[index] = await start(PARTS[index] ?? "");
  };
  const freeze = (index: number) => async (): Promise<void> => {
    processes[index]?.child.kill("SIGSTOP");
    await sleep(FREEZE_MS);
    processes[index]?.child.kill("SIGCONT");
  };
  const killSandboxes = (index: number) => async (): Promise<void> => {
    for (const pid of childrenOf(processes[index]?.child.pid)) process.kill(pid, "SIGKILL");
  };
  const fill = async (): Promise<void> => {
    const empty = await fillNats(nats.url);
    await sleep(FULL_MS);
    await empty();
  };
  const bounce = (server: typeof nats) => async (): Promise<void> => {
    await server.kill();
    await server.restart();
  };

  return {
    client: new GatewayClient({ url, key: OPERATOR_KEY }),
    databaseUrl: postgres.url,
    /** Processes that ended although nobody killed them. */
    crashes: () => processes.filter((it) => !it.isRunning).map((it) => it.stderr.slice(-2000)),
    faults: {
      "kill executor 1": kill(0),
      "kill executor 2": kill(1),
      "freeze executor 1": freeze(0),
      "freeze executor 2": freeze(1),
      "kill sandboxes 1": killSandboxes(0),
      "kill sandboxes 2": killSandboxes(1),
      "kill gateway": kill(2),
      "kill compilers": kill(3),
      "kill learner": kill(4),
      "kill NATS": bounce(nats),
      "fill NATS": fill,
      "kill PostgreSQL": bounce(postgres),
    },
    async [Symbol.asyncDispose]() {
      await project.close();
      await Promise.all([nats.stop(), postgres.stop()]);
    },
  };
}
