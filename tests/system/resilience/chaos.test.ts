// CHAOS_FAULTS, CHAOS_RUNS and CHAOS_SEED make it longer or different. The seed fixes the faults, not the scheduler.
import { setTimeout as sleep } from "node:timers/promises";
import { Lab, until } from "@reprise/testing";
import fc from "fast-check";
import pg from "pg";
import { expect, test } from "vitest";
import { startDeployment } from "./deployment.ts";
import { withRetries, RunDriver, WRITES_A_RUN } from "./run-driver.ts";

/** Unless it is long, the run has each kind of fault once, and so spares the second executor. */
const IS_LONG = Boolean(process.env.LONG || process.env.CHAOS_FAULTS);
const FAULTS = Number(process.env.CHAOS_FAULTS ?? (IS_LONG ? 36 : 9));
const RUNS = Number(process.env.CHAOS_RUNS ?? FAULTS * (IS_LONG ? 4 : 2));
const SEED = Number(process.env.CHAOS_SEED ?? 1);

/** Every kind of fault once in each round, in a seeded order. */
function schedule(names) {
  const round = fc.shuffledSubarray(names, { minLength: names.length });
  return fc
    .sample(round, { seed: SEED, numRuns: Math.ceil(FAULTS / names.length) })
    .flat()
    .slice(0, FAULTS);
}

async function countTraces(databaseUrl) {
  const database = new pg.Client(databaseUrl);
  await database.connect();
  try {
    return (await database.query("select count(*)::int as count from traces")).rows[0].count;
  } finally {
    await database.end();
  }
}

test(
  `${RUNS} runs outlive ${FAULTS} faults (seed ${SEED})`,
  { timeout: 240_000 + FAULTS * 20_000 },
  async () => {
    await using lab = await new Lab().listen();
    await using deployment = await startDeployment(lab);
    const { client, faults } = deployment;
    const moments = fc.sample(fc.nat(400), { seed: SEED, numRuns: FAULTS });
    const driver = new RunDriver(client, lab);

    const names = Object.keys(faults).filter((name) => IS_LONG || !name.endsWith("2"));
    for (const [index, fault] of schedule(names).entries()) {
      const writesBefore = lab.writes.length;
      while (driver.started < ((index + 1) * RUNS) / FAULTS) driver.start();
      await until(() => lab.writes.length > writesBefore, { what: `a write before "${fault}"` });
      await sleep(moments[index]);
      await faults[fault]();
    }
    const runs = await driver.ended();

    expect(deployment.crashes()).toEqual([]);
    expect(runs.map((run) => run.error ?? run.result.slice(0, 2))).toEqual(
      runs.map((_, i) => [`run${i}`, "number"]),
    );
    expect(driver.writes()).toEqual({ arrived: RUNS * WRITES_A_RUN, repeatedUnasked: [] });
    let doubts = 0;
    for (const { id, result } of runs) {
      expect(await withRetries(() => client.replay(id))).toMatchObject({
        matches: true,
        signature: "own",
        result,
      });
      doubts += (await client.state(id)).decisions.filter(({ kind }) => kind === "in_doubt").length;
    }
    await until(async () => (await countTraces(deployment.databaseUrl)) === RUNS, {
      what: "every trace to be stored",
    });
    console.info(
      `${doubts} writes were in doubt, ${driver.retried.length} were retried, ${lab.writes.length} arrived.`,
    );
  },
);
