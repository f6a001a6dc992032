import type { ResourceLink } from "@modelcontextprotocol/server";
import type { RunView } from "@reprise/contracts";
import { qualifyUri } from "@reprise/util/content-names";
import { isJsonObject, type Json } from "@reprise/util/json";
import { isResourceLink } from "@reprise/util/resource-links";
import { sizeOf } from "./fit.ts";

/** Gives the links in a result the URIs that resources/read accepts, and makes blocks of those that fit. */
export function liftLinks(
  result: Json,
  sources: RunView["links"],
  charsMax: number,
): { rest: Json; blocks: ResourceLink[] } {
  if (!sources) return { rest: result, blocks: [] };
  const blocks = new Map<string, ResourceLink>();
  let charsLeft = charsMax;

  function lift(value: Json): Json {
    if (Array.isArray(value)) return value.map(lift);
    if (!isJsonObject(value)) return value;
    if (!isResourceLink(value))
      return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, lift(inner)]));
    const sameUri = sources?.filter(({ uri }) => uri === value.uri) ?? [];
    const sameName = sameUri.filter(({ name }) => name === value.name);
    const { description, mimeType } = value;
    const links = (sameName.length > 0 ? sameName : sameUri).map(({ server, uri, name }) => ({
      type: "resource_link" as const,
      uri: qualifyUri(server, uri),
      name,
      ...(typeof description === "string" && { description }),
      ...(typeof mimeType === "string" && { mimeType }),
    }));
    for (const link of links)
      if (!blocks.has(link.uri) && (charsLeft -= sizeOf(link)) >= 0) blocks.set(link.uri, link);
    // If two servers gave the very same link, only the blocks tell them apart.
    const [only, ...others] = new Set(links.map(({ uri }) => uri));
    return only === undefined || others.length > 0 ? value : { ...value, uri: only };
  }

  return { rest: lift(result), blocks: [...blocks.values()] };
}
