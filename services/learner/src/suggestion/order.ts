// The order of a draft's tasks: what feeds another comes before it, and nothing runs beside a change.
import { DirectedGraph } from "graphology";
import { topologicalSort, willCreateCycle } from "graphology-dag";
import type { Link } from "../episodes/episode.ts";
import { performs } from "./changes.ts";
import type { Pair } from "./link-tools.ts";
import { clauseOf, type Corpus, type QueryAnalysis } from "./query-analysis.ts";
import type { ToolSignature } from "./tool-signature.ts";

export interface Arrangement {
  readonly order: readonly string[];
  readonly links: readonly Pair[];
  /** The dependencies that carry no data, and only keep a change in its place. */
  readonly waits: readonly Link[];
  /** Whether the order of two changes rests on no evidence. */
  readonly isGuessed: boolean;
}

/** From this probability on, a clause plainly asks for the tool. */
const NAMED_MIN = 0.5;
const LOOKS_BACK = /^(after|once)\b(?! (that|this|which)\b)/i;
const LOOKS_AHEAD = /^before\b(?! (that|this)\b)/i;
/** But not as in "the newest first". */
const COMES_FIRST = /^but first\b|(?<!(\bthe|est) )\b(first|beforehand)\W*$/i;

/** In "Commit, after staging it" and "Before you commit, stage it", what is named second happens first. */
function turnOf(clause: number, { clauses }: QueryAnalysis): number {
  const text = clauses[clause]?.text ?? "";
  if (COMES_FIRST.test(text)) return -1;
  if (LOOKS_BACK.test(text) && clause === clauses.length - 1) return clause - 1.5;
  return LOOKS_AHEAD.test(text) && clause === 0 ? clause + 1.5 : clause;
}

/** The clause that plainly asks for the tool. A change needs a verb, since "on a new branch" does not say when. */
function stepOf(tool: ToolSignature, analysis: QueryAnalysis): number | undefined {
  const best = clauseOf(tool.id, analysis);
  const isLeader = (analysis.clauses[best]?.leaders.get(tool.id) ?? 0) >= NAMED_MIN;
  if (!tool.change) return isLeader ? best : undefined;
  const spoken = analysis.clauses.map(({ actions }) => actions.filter(({ verb }) => verb !== undefined));
  const named = [best, ...spoken.keys()].find((at) => spoken[at]?.some((action) => performs(tool, action)));
  return named ?? (isLeader && spoken[best]!.length > 0 ? best : undefined);
}

function inSpokenOrder(tools: readonly ToolSignature[], analysis: QueryAnalysis): ToolSignature[] {
  const words = [...analysis.words];
  const turn = (tool: ToolSignature): number =>
    turnOf(stepOf(tool, analysis) ?? clauseOf(tool.id, analysis), analysis);
  const place = ({ nameWords }: ToolSignature): number => {
    const places = [...nameWords].map((word) => words.indexOf(word)).filter((at) => at >= 0);
    return places.reduce((sum, at) => sum + at, 0) / (places.length || 1);
  };
  return tools.toSorted((a, b) => turn(a) - turn(b) || place(a) - place(b));
}

/** Each reason for an order holds unless it contradicts a stronger one. `links` are the surest first. */
export function arrange(
  tools: readonly ToolSignature[],
  links: readonly Pair[],
  analysis: QueryAnalysis,
  { pastRuns }: Corpus,
): Arrangement {
  const spoken = inSpokenOrder(tools, analysis);
  const conflicts = spoken.flatMap((a, at) =>
    spoken.slice(at + 1).flatMap((b): Link[] => (a.mayChange || b.mayChange ? [[a.id, b.id]] : [])),
  );
  const steps = new Map(tools.map((tool) => [tool.id, stepOf(tool, analysis)]));
  const asAsked = conflicts.filter(
    ([a, b]) => steps.get(a) !== undefined && steps.get(b) !== undefined && steps.get(a) !== steps.get(b),
  );
  const asUsual = conflicts.flatMap(([a, b]): Link[] => {
    const lead = pastRuns.before.of(a, b) - pastRuns.before.of(b, a);
    return lead === 0 ? [] : [lead > 0 ? [a, b] : [b, a]];
  });
  const linksWith = (test: (features: Pair["features"]) => boolean): Link[] =>
    links.filter(({ features }) => test(features)).map(({ link }) => link);
  const declared = linksWith((features) => features.declared > 0);
  const flows = linksWith(({ learned, fit, reverseFit }) => learned > 0 || (fit === 1 && reverseFit < 1));
  const joinsChanges = (link: Link): boolean =>
    link.every((id) => tools.some((tool) => tool.id === id && tool.change));

  const graph = new DirectedGraph();
  const add = (edges: readonly Link[]): void => {
    for (const link of edges) {
      if (!graph.hasNode(link[0]) || !willCreateCycle(graph, ...link)) graph.mergeEdge(...link);
    }
  };
  for (const { id } of spoken) graph.addNode(id);
  add([...declared, ...asAsked, ...[...flows, ...asUsual].filter(joinsChanges)]);
  const isGuessed = conflicts
    .filter(joinsChanges)
    .some(([a, b]) => !willCreateCycle(graph, a, b) && !willCreateCycle(graph, b, a));
  add([...links.map(({ link }) => link), ...asUsual, ...conflicts]);
  const order = topologicalSort(graph);
  const kept = links.filter(({ link }) => graph.hasEdge(...link));
  const isConflict = (a: string, b: string): boolean =>
    conflicts.some((pair) => pair.includes(a) && pair.includes(b));
  return { order, links: kept, waits: waitsOf(order, kept, isConflict), isGuessed };
}

/** The fewest further dependencies by which the later of each two conflicting tools follows the earlier. */
function waitsOf(
  order: readonly string[],
  links: readonly Pair[],
  isConflict: (a: string, b: string) => boolean,
): Link[] {
  const ancestors = new Map<string, Set<string>>();
  const waits: Link[] = [];
  for (const [at, tool] of order.entries()) {
    const own = new Set<string>();
    const follow = (source: string): void => {
      for (const each of [source, ...ancestors.get(source)!]) own.add(each);
    };
    for (const { link } of links) if (link[1] === tool) follow(link[0]);
    for (const earlier of order.slice(0, at).reverse()) {
      if (own.has(earlier) || !isConflict(earlier, tool)) continue;
      waits.push([earlier, tool]);
      follow(earlier);
    }
    ancestors.set(tool, own);
  }
  return waits;
}
