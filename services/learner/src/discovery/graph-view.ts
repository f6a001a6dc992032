import type { GraphView } from "@reprise/contracts";
import type { TenantView } from "../projection/tenant-view.ts";

export function graphView(view: TenantView): GraphView {
  const { graph, capabilities } = view;
  const isCovered = (tools: string[]): boolean =>
    capabilities.some((capability) => tools.every((tool) => capability.tools.includes(tool)));
  const candidates = graph
    .communities()
    .map(({ community, tools }) => ({ community, tools: tools.filter((tool) => view.offers(tool)) }))
    .filter(({ tools }) => tools.length > 1 && !isCovered(tools));
  return { nodes: [...graph.nodes], edges: [...graph.edges], candidates };
}
