import { isJsonObject, type Json, type JsonObject } from "./json.ts";

export type ResourceLink = JsonObject & { readonly uri: string };

export function isResourceLink(value: Json): value is ResourceLink {
  return isJsonObject(value) && value.type === "resource_link" && typeof value.uri === "string";
}

/** The `resource_link` blocks anywhere in a value. */
export function linksIn(value: Json, found: ResourceLink[] = []): ResourceLink[] {
  if (isResourceLink(value)) found.push(value);
  else if (Array.isArray(value)) for (const inner of value) linksIn(inner, found);
  else if (isJsonObject(value)) for (const key in value) linksIn(value[key]!, found);
  return found;
}
