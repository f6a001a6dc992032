// From turns to the figures that are printed.
import { CAN_INSPECT } from "../support/process-tree.ts";
import { median, percentile, threeDigits } from "../support/statistics.ts";
import { type Engine, type Log, PEERS } from "./contestants.ts";
import type { Turn } from "./turns.ts";
import type { Workload } from "./workloads.ts";

interface Figures {
  readonly runs: number;
  readonly p50Ms: number;
  readonly p95Ms: number;
  readonly runsPerSecond: number;
  readonly cpuMsPerRun: number | null;
}

/** A figure is null if its engine was left out. */
export interface Row {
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

function figuresOf(turns: readonly Turn[]): Figures {
  const timesMs = turns.flatMap((turn) => turn.timesMs);
  return {
    runs: timesMs.length,
    p50Ms: threeDigits(median(timesMs)),
    p95Ms: threeDigits(percentile(timesMs, 0.95)),
    runsPerSecond: threeDigits(median(turns.map((turn) => turn.runsPerSecond))),
    cpuMsPerRun: CAN_INSPECT ? threeDigits(median(turns.map((turn) => turn.cpuMsPerRun))) : null,
  };
}

export function rowOf(workload: Workload, log: Log, turns: ReadonlyMap<Engine, Turn[]>): Row {
  const engines: Row["engines"] = Object.fromEntries([...turns].map(([name, own]) => [name, figuresOf(own)]));
  const isRate = workload.atOnce > 1;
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

function markdownTable(lines: readonly (readonly string[])[]): string {
  const [heading = [], ...body] = lines;
  const widths = heading.map((_, column) => Math.max(...lines.map((line) => line[column]?.length ?? 0)));
  const print = (line: readonly string[]) =>
    `| ${line.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(" | ")} |`;
  return [heading, widths.map((width) => "-".repeat(width)), ...body].map(print).join("\n");
}

/** The rows of one log, as Markdown. */
export function tablesOf(rows: readonly Row[], engines: readonly Engine[]): string {
  const cells = (row: Row, cell: (figures: Figures) => string) =>
    engines.map((engine) => (row.engines[engine] ? cell(row.engines[engine]) : ""));
  const times = rows.map((row) => [
    row.workload,
    ...cells(row, (own) => (row.unit === "ms" ? `${own.p50Ms}, ${own.p95Ms}` : `${own.runsPerSecond}/s`)),
    `${row.ratio ?? "-"}, ${row.neverSeenRatio ?? "-"}`,
  ]);
  const costs = rows.map((row) => [row.workload, ...cells(row, (own) => String(own.cpuMsPerRun ?? "-"))]);
  return [
    markdownTable([["p50, p95 in ms", ...engines, "ratio: repeated, never seen"], ...times]),
    markdownTable([["CPU ms a run", ...engines], ...costs]),
  ].join("\n\n");
}
