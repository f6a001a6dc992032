// Gives the URIs in a server's results the form that resources/read accepts.
import { qualifyUri } from "@reprise/util/content-names";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { isResourceLink } from "@reprise/util/resource-links";

const hasUri = (value: Json | undefined): value is JsonObject & { uri: string } =>
  isJsonObject(value) && typeof value.uri === "string";

/** A link or an embedded resource. Any other block stays as it is. */
export function qualifyBlock(server: string, block: Json): Json {
  if (isResourceLink(block)) return { ...block, uri: qualifyUri(server, block.uri) };
  if (!isJsonObject(block) || !hasUri(block.resource)) return block;
  return { ...block, resource: { ...block.resource, uri: qualifyUri(server, block.resource.uri) } };
}

/** What was asked for keeps the URI that it was asked for by. */
export function qualifyContents(server: string, asked: string, contents: readonly Json[]): Json[] {
  const isBare = !asked.startsWith(qualifyUri(server, ""));
  return contents.filter(isJsonObject).map((item) => {
    const isAsked = !hasUri(item) || (isBare && item.uri === asked);
    return { ...item, uri: isAsked ? asked : qualifyUri(server, item.uri as string) };
  });
}

export function qualifyPromptResult(server: string, prompt: JsonObject): JsonObject {
  const messages = (prompt.messages as readonly Json[]).filter(isJsonObject);
  return {
    ...prompt,
    messages: messages.map((one) => ({ ...one, content: qualifyBlock(server, one.content ?? null) })),
  };
}
