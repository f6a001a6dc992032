import type { Capability, CatalogueTool } from "@reprise/contracts";

/** A cached result stands for all of a capability's calls, so each must be a read that needs nobody's approval. */
export function whyNeverCached(
  { tools }: Capability,
  known: ReadonlyMap<string, CatalogueTool>,
): string | undefined {
  for (const id of tools) {
    const tool = known.get(id);
    if (tool && tool.effect !== "read") return `it calls ${id}, which is not a read`;
    if (tool && tool.verdict !== "allow") return `it calls ${id}, which policy does not always allow`;
  }
  return undefined;
}
