import type { Analysis, LogicalEdge, LogicalNode } from "@reprise/contracts";

/** The logical DAG in logical order, and then its units, one on each line. */
export function printAnalysis({ logical, units }: Analysis): string {
  const incoming = Map.groupBy(logical.edges, ({ to }) => to);
  const nodes = logical.nodes.map((node) => printNode(node, incoming.get(node.id) ?? []));
  const unitLines = units.map(({ kind, nodes: ids, pure, keptInOrder }) =>
    [pure ? `pure ${kind}` : kind, ...ids, ...(keptInOrder ? [`(in order: ${keptInOrder})`] : [])].join(" "),
  );
  return ["nodes", ...nodes.map(indent), "units", ...unitLines.map(indent), ""].join("\n");
}

const indent = (line: string): string => `  ${line}`;

function printNode(
  { id, tool, range, parentOperation, nestingLevel }: LogicalNode,
  edges: readonly LogicalEdge[],
): string {
  const place = range ? ` at ${range.start.line}:${range.start.column}` : "";
  const parent = parentOperation ? ` in ${parentOperation} (level ${nestingLevel})` : "";
  const sources = edges.map(({ from, kind }) => (kind === "data" ? from : `${from} (${kind})`));
  return `${id} ${tool}${place}${parent}${sources.length > 0 ? ` <- ${sources.join(", ")}` : ""}`;
}
