// The order of a draft's tasks: what feeds another comes before it, and nothing runs beside a change.
import { DirectedGraph } from "graphology";
import { topologicalSort, willCreateCycle } from "graphology-dag";
import type { Link } from "../episodes/episode.ts";
import type { Pair } from "./link-tools.ts";
import { clauseOf, type Corpus, type QueryAnalysis } from "./query-analysis.ts";
import type { ToolSignature } from "./tool-signature.ts";

export interface Arrangement {
  readonly order: readonly string[];
  readonly links: readonly Pair[];
  /** The dependencies that carry no data, and only keep a change in its place. */
  readonly waits: readonly Link[];
}

/** From this probability on, a clause plainly asks for the tool. */
const NAMED_MIN = 0.5;
const LOOKS_BACK = /^(after|once)\b(?! (that|this|which)\b)/i;
const LOOKS_AHEAD = /^before\b(?! (that|this)\b)/i;

/** In "Commit, after staging it" and "Before you commit, stage it", what is named second happens first. */
function turnOf(clause: number, { clauses }: QueryAnalysis): number {
  const text = clauses[clause]?.text ?? "";
  if (LOOKS_BACK.test(text) && clause === clauses.length - 1) return clause - 1.5;
  return LOOKS_AHEAD.test(text) && clause === 0 ? clause + 1.5 : clause;
}

function inSpokenOrder(tools: readonly ToolSignature[], analysis: QueryAnalysis): ToolSignature[] {
  const words = [...analysis.words];
  const turn = ({ id }: ToolSignature): number => turnOf(clauseOf(id, analysis), analysis);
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
  const isNamed = (id: string): boolean =>
    (analysis.clauses[clauseOf(id, analysis)]?.leaders.get(id) ?? 0) >= NAMED_MIN;
  const asAsked = conflicts.filter(
    ([a, b]) => isNamed(a) && isNamed(b) && clauseOf(a, analysis) !== clauseOf(b, analysis),
  );
  const asUsual = conflicts.flatMap(([a, b]): Link[] => {
    const lead = pastRuns.before.of(a, b) - pastRuns.before.of(b, a);
    return lead === 0 ? [] : [lead > 0 ? [a, b] : [b, a]];
  });
  const declared = links.filter(({ features }) => features.declared > 0).map(({ link }) => link);

  const graph = new DirectedGraph();
  for (const { id } of spoken) graph.addNode(id);
  for (const link of [...declared, ...asAsked, ...links.map(({ link }) => link), ...asUsual, ...conflicts]) {
    if (!graph.hasNode(link[0]) || !willCreateCycle(graph, ...link)) graph.mergeEdge(...link);
  }
  const order = topologicalSort(graph);
  const kept = links.filter(({ link }) => graph.hasEdge(...link));
  const isConflict = (a: string, b: string): boolean =>
    conflicts.some((pair) => pair.includes(a) && pair.includes(b));
  return { order, links: kept, waits: waitsOf(order, kept, isConflict) };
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
