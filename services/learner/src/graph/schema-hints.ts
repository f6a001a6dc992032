import { type CatalogueTool, STD_SERVER } from "@reprise/contracts";
import { isJsonObject, type Json } from "@reprise/util/json";
import type { Link } from "../episodes/episode.ts";
import { splitIdentifier } from "../text/tool-text.ts";

const SCHEMA_DEPTH_MAX = 4;
/** A field that more tools give than this says nothing about which of them comes first. */
const PRODUCERS_MAX = 3;

const normalized = (field: string): string => splitIdentifier(field).toLowerCase();

function fieldsOf(schema: Json | undefined, depth = 0): string[] {
  if (!isJsonObject(schema) || depth > SCHEMA_DEPTH_MAX) return [];
  const properties = isJsonObject(schema["properties"]) ? schema["properties"] : {};
  const inner = [...Object.values(properties), schema["items"]].flatMap((part) => fieldsOf(part, depth + 1));
  return [...Object.keys(properties).map(normalized), ...inner];
}

function requiredBy({ inputSchema: { required } }: CatalogueTool): string[] {
  return Array.isArray(required) ? required.map((field) => normalized(String(field))) : [];
}

/** Pairs of one server's tools in which the first gives a field that the second requires. */
export function schemaHints(tools: readonly CatalogueTool[]): Link[] {
  // The built-in tools are unrelated, whatever their fields are called.
  const upstream = tools.filter(({ server }) => server !== STD_SERVER.name);
  return [...Map.groupBy(upstream, ({ server }) => server).values()].flatMap((siblings) => {
    const outputs = siblings.flatMap((tool) => {
      const echoed = requiredBy(tool);
      const fields = [...new Set(fieldsOf(tool.outputSchema))].filter((field) => !echoed.includes(field));
      return fields.map((field) => ({ field, id: tool.id }));
    });
    const producers = Map.groupBy(outputs, ({ field }) => field);
    return siblings.flatMap((tool) => {
      const sources = requiredBy(tool).map((field) => producers.get(field) ?? []);
      const ids = sources
        .filter(({ length }) => length <= PRODUCERS_MAX)
        .flatMap((all) => all.map(({ id }) => id));
      return [...new Set(ids)].map((id): Link => [id, tool.id]);
    });
  });
}
