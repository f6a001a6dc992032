import type { GraphView } from "@reprise/contracts";
import type { Memory } from "../memory/memory.ts";

export function graphView(memory: Memory): GraphView {
  const { graph, capabilities } = memory;
  const isCovered = (tools: string[]): boolean =>
    capabilities.some((capability) => tools.every((tool) => capability.tools.includes(tool)));
  const candidates = graph
    .communities()
    .map(({ community, tools }) => ({ community, tools: tools.filter((tool) => memory.offers(tool)) }))
    .filter(({ tools }) => tools.length > 1 && !isCovered(tools));
  return { nodes: [...graph.nodes], edges: [...graph.edges], candidates };
}
