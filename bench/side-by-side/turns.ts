// The engines take turns at a workload, so that whatever slows the machine slows them alike.
import assert from "node:assert";
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { childrenCpuMs, untilChildrenRest } from "../support/process-tree.ts";
import type { Contestant, Engine } from "./contestants.ts";
import { expectedOf, indexes, isSustained, type Workload } from "./workloads.ts";

const REST_WAIT_MS = 10_000;
/** Reprise's learner waits for a pause in the runs before it learns from them. */
const LEARNER_DELAY_MS = 400;
/** After sustained load the learner may have much left to do, with pauses in it. */
const BACKLOG = { waitMs: 120_000, quietMs: 1500 };
const WARM_UP: Workload = {
  name: "warm-up",
  shape: "chain",
  calls: 3,
  delayMs: 0,
  runsPerTurn: 0,
  atOnce: 8,
};
const REHEARSAL = { runs: 8, callsMax: 20 };

export interface Turn {
  /** From submit to result, for each run. */
  readonly timesMs: readonly number[];
  readonly runsPerSecond: number;
  /** Of all processes, with the work that goes on after the results. */
  readonly cpuMsPerRun: number;
}

interface Length {
  readonly rounds: number;
  readonly sustainMs: number;
}

const isReprise = ({ engine }: Contestant): boolean => engine.startsWith("reprise");

async function timeRun(
  { engine, run }: Contestant,
  { name, shape, calls, delayMs }: Workload,
): Promise<number> {
  const job = { key: randomBytes(8).toString("hex"), calls, delayMs };
  const startedAt = performance.now();
  const result = await run(shape, job);
  const elapsedMs = performance.now() - startedAt;
  assert.deepStrictEqual(
    result,
    expectedOf(shape, job),
    `${engine} got ${name} wrong: ${JSON.stringify(result)}`,
  );
  return elapsedMs;
}

function runAll(contestant: Contestant, workload: Workload): Promise<number[]> {
  return pLimit(workload.atOnce).map(indexes(workload.runsPerTurn), () => timeRun(contestant, workload));
}

/** So that one engine's background work does not slow the next one. */
async function untilRested(contestants: readonly Contestant[]): Promise<void> {
  if (contestants.some(isReprise)) await sleep(LEARNER_DELAY_MS);
  await untilChildrenRest(REST_WAIT_MS);
}

async function takeTurn(contestant: Contestant, workload: Workload): Promise<Turn> {
  const { runsPerTurn } = workload;
  const cpuBeforeMs = childrenCpuMs();
  const startedAt = performance.now();
  const timesMs = await runAll(contestant, workload);
  const runsPerSecond = (1000 * runsPerTurn) / (performance.now() - startedAt);
  await untilRested([contestant]);
  return { timesMs, runsPerSecond, cpuMsPerRun: (childrenCpuMs() - cpuBeforeMs) / runsPerTurn };
}

/**
 * One unbroken load, cut into a turn for each round. What the engine still has to do once the load stops, such as
 * the learner's backlog, counts as part of the time, and is shared among the turns.
 */
async function sustain(
  contestant: Contestant,
  workload: Workload,
  { rounds, sustainMs }: Length,
): Promise<Turn[]> {
  const cpuBeforeMs = childrenCpuMs();
  const startedAt = performance.now();
  const elapsedMs = (): number => performance.now() - startedAt;
  const timesByRound = indexes(rounds).map((): number[] => []);
  const keepRunning = async (): Promise<void> => {
    for (let atMs = elapsedMs(); atMs < sustainMs; atMs = elapsedMs()) {
      const timeMs = await timeRun(contestant, workload);
      timesByRound[Math.floor((rounds * atMs) / sustainMs)]?.push(timeMs);
    }
  };
  await Promise.all(indexes(workload.atOnce).map(keepRunning));
  const loadMs = elapsedMs();
  const backlogMs = await untilChildrenRest(BACKLOG.waitMs, BACKLOG.quietMs);
  const runs = timesByRound.flat().length;
  console.error(
    `        ${contestant.engine}: ${runs} runs in ${Math.round(loadMs)} ms, then busy for ${Math.round(backlogMs)} ms`,
  );
  const cpuMsPerRun = (childrenCpuMs() - cpuBeforeMs) / runs;
  const turnMs = (loadMs + backlogMs) / rounds;
  return timesByRound.map((timesMs) => ({
    timesMs,
    runsPerSecond: (1000 * timesMs.length) / turnMs,
    cpuMsPerRun,
  }));
}

/** Many short runs, so that each engine's code has been optimised before it is timed. */
export async function warmUp(contestants: readonly Contestant[], runs: number): Promise<void> {
  for (const contestant of contestants) {
    // Repeated and never-seen source go to one Reprise, which must get no more than a peer.
    const sharers = isReprise(contestant) ? contestants.filter(isReprise).length : 1;
    await runAll(contestant, { ...WARM_UP, runsPerTurn: Math.ceil(runs / sharers) });
  }
}

/** Short runs of the workload's shape, which also open its connections, and then one whole run. */
async function rehearse(contestants: readonly Contestant[], workload: Workload): Promise<void> {
  const calls = Math.min(workload.calls, REHEARSAL.callsMax);
  const runsPerTurn = Math.max(REHEARSAL.runs, workload.atOnce);
  for (const contestant of contestants) {
    await runAll(contestant, { ...workload, calls, delayMs: 0, runsPerTurn });
    await timeRun(contestant, workload);
  }
  await untilRested(contestants);
}

/** Another engine goes first in each round. */
export async function compete(
  contestants: readonly Contestant[],
  workload: Workload,
  length: Length,
): Promise<Map<Engine, Turn[]>> {
  await rehearse(contestants, workload);
  const turns = new Map(contestants.map(({ engine }): [Engine, Turn[]] => [engine, []]));
  if (isSustained(workload)) {
    for (const contestant of contestants)
      turns.set(contestant.engine, await sustain(contestant, workload, length));
    return turns;
  }
  for (const round of indexes(length.rounds)) {
    const first = round % contestants.length;
    for (const contestant of [...contestants.slice(first), ...contestants.slice(0, first)]) {
      turns.get(contestant.engine)?.push(await takeTurn(contestant, workload));
    }
  }
  return turns;
}
