// Two replicas of Reprise on three real NATS servers, with three copies of every stream.
import { setTimeout as sleep } from "node:timers/promises";
import { isLogAnswering } from "@reprise/platform/context";
import { Lab, type NatsCluster, startNatsCluster, until } from "@reprise/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startSystem, type System } from "../../support/system.ts";
import { withRetries, RunDriver, WRITES_A_RUN } from "./run-driver.ts";

/** The leaders of these streams are killed in turn. */
const KILLS = Number(process.env.CLUSTER_KILLS ?? (process.env.LONG ? 4 : 1));
const STREAMS = ["REPRISE_JOURNAL", "REPRISE_WORK_LAYER_READY", "REPRISE_WORK_CODE_SUBMITTED", "REPRISE_DUE"];
const RUNS_AROUND_A_KILL = 12;
const BETWEEN_RUNS_MS = 40;

const held = new AsyncDisposableStack();
let cluster: NatsCluster;
let lab: Lab;
let replicas: System[];

beforeAll(async () => {
  cluster = held.use(await startNatsCluster());
  lab = held.use(await new Lab().listen());
  const start = async () => held.use(await startSystem({ lab, natsUrl: cluster.url, replicas: 3 }));
  replicas = await Promise.all([start(), start()]);
});
afterAll(() => held.disposeAsync());

test(
  "killing a stream's leader under load loses no accepted run, and repeats no write unasked",
  { timeout: 120_000 + KILLS * 60_000 },
  async () => {
    const driver = new RunDriver(replicas[0].client, lab);
    const load = async () => {
      for (let run = 0; run < RUNS_AROUND_A_KILL; run++, await sleep(BETWEEN_RUNS_MS)) driver.start();
    };
    let dead;
    for (let kill = 0; kill < KILLS; kill++) {
      await dead?.restart();
      const stream = STREAMS[kill % STREAMS.length];
      await cluster.untilInStep();
      dead = await cluster.leaderOf(stream);
      const writesBefore = lab.writes.length;
      await load();
      await until(() => lab.writes.length > writesBefore);
      await dead.kill();
      await load();
      await driver.ended();
      expect(await cluster.leaderOf(stream)).not.toBe(dead);
    }

    const runs = await driver.ended();
    expect(runs.map((run) => run.error ?? run.result[0])).toEqual(runs.map((_, index) => `run${index}`));
    expect(driver.writes()).toEqual({ arrived: runs.length * WRITES_A_RUN, repeatedUnasked: [] });
    const { client } = replicas[1];
    for (const { id, result } of runs) {
      expect(await withRetries(() => client.replay(id))).toMatchObject({ matches: true, result });
    }
    const listed = await withRetries(() => client.runs({ limit: RUNS_AROUND_A_KILL * 2 }));
    expect(listed.runs.map(({ id }) => id).sort()).toEqual(
      runs
        .slice(-RUNS_AROUND_A_KILL * 2)
        .map(({ id }) => id)
        .sort(),
    );
    await dead.restart();
  },
);

test("a server that has lost its majority is connected to, and not taken for a working log", async () => {
  const { bus } = replicas[0].context;
  const follower = await cluster
    .leaderOf("REPRISE_RECORDS")
    .then((leader) => cluster.servers.find((it) => it !== leader));
  const others = cluster.servers.filter((server) => server !== follower);
  await Promise.all(others.map((server) => server.kill()));
  await until(async () => bus.isHealthy() && !(await isLogAnswering(bus)) && bus.isHealthy());
  await Promise.all(others.map((server) => server.restart()));
  await until(() => isLogAnswering(bus));
});
