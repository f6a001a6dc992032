// CHAOS_FAULTS, CHAOS_RUNS and CHAOS_SEED make it longer or different. The seed fixes the faults, not the scheduler.
import { setTimeout as sleep } from "node:timers/promises";
import { RefusedError, type RunView } from "@reprise/contracts";
import { Lab, until } from "@reprise/testing";
import fc from "fast-check";
import pg from "pg";
import { expect, test } from "vitest";
import { startDeployment } from "./support/chaos.ts";

const FAULTS = Number(process.env.CHAOS_FAULTS ?? 11);
const RUNS = Number(process.env.CHAOS_RUNS ?? 44);
const SEED = Number(process.env.CHAOS_SEED ?? 1);

const PROGRAM = `
  const write = (server, n) => mcp[server].append({ key: args.name, value: args.name + "/" + n, delayMs: 60 });
  await write("lab", 1);
  const [first] = await Promise.all([mcp.lab.echo({ value: Math.random(), delayMs: 80 }), write("lab", 2), write("lab", 3)]);
  await new Promise((resolve) => setTimeout(resolve, args.sleepMs));
  await write("gated", 4);
  await write("lab", 5);
  return [args.name, typeof first.value, Date.now()];`;

/** As a client does while the gateway or the log is away. */
async function persistently(ask) {
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      if (error instanceof RefusedError && error.code !== "unavailable") throw error;
      await sleep(200);
    }
  }
}

/** Sees one run to its end as a careful person would: a write in doubt is looked for before it is sent again. */
async function attend(client, lab, name, sleepMs, retried): Promise<RunView> {
  const request = { code: PROGRAM, args: { name, sleepMs } };
  const { id } = await persistently(() => client.submit(request, { idempotencyKey: name }));
  for (;;) {
    const run = await persistently(() => client.run(id, { waitMs: 20_000 }));
    if (run.endedAt !== undefined) return run;
    for (const { id: decision, kind, calls } of run.pending) {
      const { value } = calls[0].args;
      const hasArrived = lab.writes.some(({ args }) => args.value === value);
      const action = kind === "approval" ? "approve" : hasArrived ? "resolve" : "retry";
      if (action === "retry") retried.push(value);
      await persistently(() => client.decide(id, decision, { action }, { waitMs: 20_000 }));
    }
  }
}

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
    const lab = await new Lab().listen();
    await using deployment = await startDeployment(lab);
    const { client, faults } = deployment;
    const moments = fc.sample(fc.nat(400), { seed: SEED, numRuns: FAULTS });
    const attended = [];
    const retried = [];

    for (const [index, fault] of schedule(Object.keys(faults)).entries()) {
      const writesBefore = lab.writes.length;
      while (attended.length < ((index + 1) * RUNS) / FAULTS) {
        // Every fourth run sleeps long enough to be let go and woken by the sweep.
        attended.push(attend(client, lab, `run${attended.length}`, attended.length % 4 ? 50 : 3500, retried));
      }
      await until(() => lab.writes.length > writesBefore, { what: `a write before "${fault}"` });
      await sleep(moments[index]);
      await faults[fault]();
    }
    const runs = await Promise.all(attended);

    expect(deployment.casualties()).toEqual([]);
    expect(runs.map((run) => run.error ?? run.result.slice(0, 2))).toEqual(
      runs.map((_, i) => [`run${i}`, "number"]),
    );
    const sends = Map.groupBy(lab.writes, ({ args }) => args.value);
    expect(sends.size).toBe(RUNS * 5);
    const repeatedUnasked = [...sends].filter(
      ([value, all]) => all.length > 1 + retried.filter((it) => it === value).length,
    );
    expect(repeatedUnasked).toEqual([]);
    let doubts = 0;
    for (const { id, result } of runs) {
      expect(await persistently(() => client.replay(id))).toMatchObject({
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
      `${doubts} writes were in doubt, ${retried.length} were retried, ${lab.writes.length} arrived.`,
    );
    await lab.close();
  },
);
