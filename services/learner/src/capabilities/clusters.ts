// A cluster of the tool graph shows that its tools are worth a capability. It says nothing of any one program being
// right, so the program that stands for it needs evidence of its own.
import type { PromotionSettings } from "@reprise/config";
import type { Episode } from "../episodes/episode.ts";
import { agreeingWith, type Pattern, qualifies, type Variant } from "./promotion-rule.ts";

/** A cluster needs this many times the runs that one program does. */
const CLUSTER_RUNS_FACTOR = 2;
/** A result has to come twice: from the same program, or from another that agrees with it. */
const PROGRAM_RUNS_MIN = 2;
/** How many of the latest programs are compared with one another, since each pair costs a comparison. */
const COMPARED_MAX = 100;

export const runsNeededFor = ({ minRuns }: PromotionSettings): number => CLUSTER_RUNS_FACTOR * minRuns;

export const covers = (used: readonly string[], tools: readonly string[]): boolean =>
  tools.every((tool) => used.includes(tool));

/** For each cluster, the runs that succeeded and used all its tools. No two clusters share a tool. */
export function runsOfClusters(
  episodes: readonly Episode[],
  clusters: readonly (readonly string[])[],
): Episode[][] {
  const byFirstTool = new Map(clusters.map((tools) => [tools[0], { tools, runs: [] as Episode[] }]));
  for (const episode of episodes) {
    if (!episode.success || episode.source !== "run") continue;
    for (const tool of episode.tools) {
      const cluster = byFirstTool.get(tool);
      if (cluster && covers(episode.tools, cluster.tools)) cluster.runs.push(episode);
    }
  }
  return [...byFirstTool.values()].map(({ runs }) => runs);
}

const successesOf = (variants: readonly Variant[]): number =>
  variants.flatMap(({ runs }) => runs).filter(({ success }) => success).length;

/** The best attested of the programs that used all the tools, said what for, and gave a result that holds something. */
export function programOfCluster(
  tools: readonly string[],
  variants: readonly Variant[],
  settings: PromotionSettings,
  now: number,
): Pattern | undefined {
  const covering = variants
    .filter(({ example, program }) => covers(example.tools, tools) && program.outcome !== undefined)
    .slice(-COMPARED_MAX);
  const rule = { ...settings, minRuns: Math.min(settings.minRuns, PROGRAM_RUNS_MIN) };
  return covering
    .filter(({ example }) => example.intent !== "")
    .map((variant): Pattern => [variant, ...agreeingWith(variant, covering)])
    .filter((pattern) => qualifies(pattern, rule, now))
    .sort((a, b) => successesOf([a[0]]) - successesOf([b[0]]) || successesOf(a) - successesOf(b))
    .at(-1);
}
