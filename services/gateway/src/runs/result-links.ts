import type { RunView } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import { linksIn } from "@reprise/util/resource-links";
import { pathOfTool } from "@reprise/util/tool-names";

const LINKS_MAX = 100;

/** The links in a run's result, each with the server that gave it. The URI alone does not say where to read it. */
export function resultLinks({ calls }: RunState, { result = null }: RunView): RunView["links"] {
  const wanted = new Set(linksIn(result).map(({ uri }) => uri));
  if (wanted.size === 0) return undefined;
  const links = new Map<string, NonNullable<RunView["links"]>[number]>();
  for (const { tool, outcome } of calls.values()) {
    const [server = ""] = pathOfTool(tool);
    for (const { uri, name } of outcome?.kind === "value" ? linksIn(outcome.value) : []) {
      const link = { server, uri, name: typeof name === "string" ? name : uri };
      if (wanted.has(uri) && links.size < LINKS_MAX) links.set(JSON.stringify(link), link);
    }
  }
  return links.size > 0 ? [...links.values()] : undefined;
}
