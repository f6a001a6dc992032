// Every node is handed on, journalled, counted and learned, so a program's graph must not grow with its size.
import { isRequest } from "../semantics/callees.ts";
import { DagBuilder, type DraftUnit } from "./dag-builder.ts";

export const NODES_MAX = 2000;

/** The program as one region that shows only its requests: the first `nodesMax`, and then the first of each tool. */
export function asOneRegion({ nodes }: DagBuilder, idPrefix: string, nodesMax: number): DagBuilder {
  const region = new DagBuilder(idPrefix);
  const unit: DraftUnit = { nodes: [], entry: undefined, pure: false };
  const tools = new Set<string>();
  for (const { parentOperation: _parent, ...node } of nodes.filter(isRequest)) {
    if (region.nodes.length >= nodesMax && tools.has(node.tool)) continue;
    tools.add(node.tool);
    region.add({ ...node, executable: true, nestingLevel: 0, unit }, []);
  }
  return region;
}
