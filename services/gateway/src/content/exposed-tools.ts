// The names under which MCP clients see a tenant's exposed tools.
import { hash } from "node:crypto";
import {
  type CatalogueTool,
  EXPOSED_NAME,
  EXPOSED_NAME_CHARS_MAX,
  type ExposedTool,
} from "@reprise/contracts";
import type { Catalogue } from "@reprise/control";

const SEPARATOR = "__";
const DIGEST_CHARS = 8;

/** It depends on this tool alone. A name that had to be altered, or could be another's, ends in a digest of the id. */
function defaultNameOf({ id, server, name }: CatalogueTool): string {
  const plain = server + SEPARATOR + name;
  if (EXPOSED_NAME.test(plain) && plain.indexOf(SEPARATOR) === server.length) return plain;
  const start = plain.replace(/[^\w-]/g, "_").slice(0, EXPOSED_NAME_CHARS_MAX - DIGEST_CHARS - 1);
  return `${start}_${hash("sha256", id).slice(0, DIGEST_CHARS)}`;
}

/**
 * Denied tools too, so that a change of policy moves no name. A chosen name that two tools claim goes to neither,
 * since a call meant for one would otherwise reach the other.
 */
function nameAll(catalogue: Catalogue): Map<string, CatalogueTool> {
  const exposed = catalogue.flatMap(({ tools }) => tools.filter((tool) => tool.exposure));
  const claims = Map.groupBy(
    exposed.flatMap((tool) => [...new Set([defaultNameOf(tool), tool.exposure?.as])]),
    (name) => name,
  );
  return new Map(
    exposed.map((tool) => {
      const chosen = tool.exposure?.as;
      return [chosen && claims.get(chosen)?.length === 1 ? chosen : defaultNameOf(tool), tool];
    }),
  );
}

const named = new WeakMap<Catalogue, ReadonlyMap<string, CatalogueTool>>();

export function exposedByName(catalogue: Catalogue): ReadonlyMap<string, CatalogueTool> {
  const tools = named.get(catalogue) ?? nameAll(catalogue);
  named.set(catalogue, tools);
  return tools;
}

export function exposedToolsOf(catalogue: Catalogue, server: string): ExposedTool[] {
  return [...exposedByName(catalogue)]
    .filter(([, tool]) => tool.server === server && tool.verdict !== "deny")
    .map(([name, { title, description, inputSchema, outputSchema, annotations }]) => {
      return { name, title, description, inputSchema, outputSchema, annotations };
    });
}

/** A sentence on each of the server's tools that did not get the name chosen for it. */
export function nameClashesOf(catalogue: Catalogue, server: string): string[] {
  return [...exposedByName(catalogue)]
    .filter(([name, tool]) => tool.server === server && (tool.exposure?.as ?? name) !== name)
    .map(
      ([name, { id, exposure }]) =>
        `Another tool claims the name ${exposure?.as}, so ${id} is exposed as ${name}.`,
    );
}
