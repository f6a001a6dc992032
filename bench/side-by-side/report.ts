// From turns to the figures that are printed.
import { CAN_INSPECT } from "../support/process-tree.ts";
import { median, percentile, threeDigits } from "../support/statistics.ts";
import { type Engine, type Log, PEERS } from "./contestants.ts";
import { TARGETS } from "./targets.ts";
import type { Turn } from "./turns.ts";
import { isSustained, type Workload } from "./workloads.ts";

interface Figures {
  readonly runs: number;
  readonly p50Ms: number;
  readonly p95Ms: number;
  readonly runsPerSecond: number;
  readonly cpuMsPerRun: number | null;
}

/** A figure is null if its engine was left out. */
interface Row {
  readonly workload: string;
  readonly log: Log;
  readonly reprise: number | null;
  readonly bestPeer: number | null;
  /** How many times better Reprise is. */
  readonly ratio: number | null;
  readonly unit: "ms" | "runs/s";
  readonly bestPeerName: Engine | null;
  readonly neverSeen: number | null;
  readonly neverSeenRatio: number | null;
  readonly engines: Partial<Record<Engine, Figures>>;
}

export interface Result {
  readonly row: Row;
  /** The ratio in each round, with repeated and with never-seen source. */
  readonly ratiosByRound: readonly [repeated: number[], neverSeen: number[]];
}

function figuresOf(turns: readonly Turn[]): Figures {
  const timesMs = turns.flatMap((turn) => turn.timesMs);
  return {
    runs: timesMs.length,
    p50Ms: threeDigits(median(timesMs)),
    p95Ms: threeDigits(percentile(timesMs, 0.95)),
    runsPerSecond: threeDigits(turns.reduce((sum, turn) => sum + turn.runsPerSecond, 0) / turns.length),
    cpuMsPerRun: CAN_INSPECT ? threeDigits(median(turns.map((turn) => turn.cpuMsPerRun))) : null,
  };
}

function rowOf(workload: Workload, log: Log, turns: ReadonlyMap<Engine, Turn[]>): Row {
  const engines: Row["engines"] = Object.fromEntries([...turns].map(([name, own]) => [name, figuresOf(own)]));
  const isRate = isSustained(workload);
  const figure = (engine: Engine | undefined) =>
    (engine && engines[engine]?.[isRate ? "runsPerSecond" : "p50Ms"]) ?? null;
  const timesBetter = (engine: Engine, other: Engine | undefined): number | null => {
    const [own, theirs] = [figure(engine), figure(other)];
    return own === null || theirs === null ? null : threeDigits(isRate ? own / theirs : theirs / own);
  };
  const [best] = PEERS.filter((peer) => turns.has(peer)).sort((a, b) => (timesBetter(b, a) ?? 1) - 1);
  return {
    workload: workload.name,
    log,
    reprise: figure("reprise"),
    bestPeer: figure(best),
    ratio: timesBetter("reprise", best),
    unit: isRate ? "runs/s" : "ms",
    bestPeerName: best ?? null,
    neverSeen: figure("reprise-never-seen"),
    neverSeenRatio: timesBetter("reprise-never-seen", best),
    engines,
  };
}

export function resultOf(workload: Workload, log: Log, turns: ReadonlyMap<Engine, Turn[]>): Result {
  const row = rowOf(workload, log, turns);
  const speedsOf = (engine: Engine | null): number[] =>
    ((engine && turns.get(engine)) ?? []).map((turn) =>
      isSustained(workload) ? turn.runsPerSecond : 1 / median(turn.timesMs),
    );
  const peer = speedsOf(row.bestPeerName);
  const ratiosOf = (engine: Engine): number[] =>
    speedsOf(engine)
      .map((speed, round) => speed / (peer[round] ?? NaN))
      .filter(Number.isFinite);
  return { row, ratiosByRound: [ratiosOf("reprise"), ratiosOf("reprise-never-seen")] };
}

/** The ratio, its lowest and highest of a round, and its target: for repeated, and then for never-seen source. */
function ratioCells({ row, ratiosByRound }: Result): string[] {
  return ratiosByRound.flatMap((byRound, at) => {
    const ratio = [row.ratio, row.neverSeenRatio][at] ?? null;
    const target = TARGETS[row.workload]?.[row.log][at];
    if (ratio === null || target === undefined) return ["-", "-", "-"];
    const spread = [Math.min(...byRound), Math.max(...byRound)].map(threeDigits).join(" to ");
    return [String(ratio), spread, `${target}, ${ratio >= target ? "met" : "missed"}`];
  });
}

function markdownTable(lines: readonly (readonly string[])[]): string {
  const [heading = [], ...body] = lines;
  const widths = heading.map((_, column) => Math.max(...lines.map((line) => line[column]?.length ?? 0)));
  const print = (line: readonly string[]) =>
    `| ${line.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(" | ")} |`;
  return [heading, widths.map((width) => "-".repeat(width)), ...body].map(print).join("\n");
}

/** The rows of one log, as Markdown. */
export function tablesOf(results: readonly Result[], engines: readonly Engine[]): string {
  const rows = results.map(({ row }) => row);
  const cells = (row: Row, cell: (figures: Figures) => string) =>
    engines.map((engine) => (row.engines[engine] ? cell(row.engines[engine]) : ""));
  const times = rows.map((row) => [
    row.workload,
    ...cells(row, (own) => (row.unit === "ms" ? `${own.p50Ms}, ${own.p95Ms}` : `${own.runsPerSecond}/s`)),
  ]);
  const costs = rows.map((row) => [row.workload, ...cells(row, (own) => String(own.cpuMsPerRun ?? "-"))]);
  const ratios = results.map((result) => [
    result.row.workload,
    result.row.bestPeerName ?? "-",
    ...ratioCells(result),
  ]);
  return [
    markdownTable([
      ["times better", "best peer", "repeated", "spread", "target", "never seen", "spread", "target"],
      ...ratios,
    ]),
    markdownTable([["p50, p95 in ms", ...engines], ...times]),
    markdownTable([["CPU ms a run", ...engines], ...costs]),
  ].join("\n\n");
}
