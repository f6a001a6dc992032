import { isJsonObject, type Json, type JsonObject } from "@reprise/contracts";
import { checkSchema } from "@reprise/upstream";

const SKETCH_DEPTH_MAX = 3;
const SKETCH_CHARS_MAX = 600;

/** A call is checked when it is made and again when it is sent, and a check under a watchdog is not cheap. */
const fitting = new WeakMap<JsonObject, JsonObject>();

/** Just enough of a type for a model to mend its call. `discover` gives the whole signature. */
function sketch(schema: Json | undefined, depth: number): string {
  if (!isJsonObject(schema) || depth > SKETCH_DEPTH_MAX) return "unknown";
  const { type, properties, required, items } = schema;
  const variants = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (isJsonObject(properties)) {
    const mark = (name: string): string => (Array.isArray(required) && required.includes(name) ? "" : "?");
    const members = Object.entries(properties).map(
      ([name, inner]) => `${name}${mark(name)}: ${sketch(inner, depth + 1)}`,
    );
    return members.length > 0 ? `{ ${members.join("; ")} }` : "{}";
  }
  if (Array.isArray(variants)) return variants.map((variant) => sketch(variant, depth + 1)).join(" | ");
  if (type === "array") return `Array<${sketch(items, depth + 1)}>`;
  return (
    [type]
      .flat()
      .filter((name) => typeof name === "string")
      .join(" | ") || "unknown"
  );
}

export function checkArguments(
  tool: { readonly id: string; readonly inputSchema: JsonObject },
  args: JsonObject,
): string | undefined {
  if (fitting.get(args) === tool.inputSchema) return undefined;
  const problem = checkSchema(tool.inputSchema, args, "input");
  if (problem === undefined) return void fitting.set(args, tool.inputSchema);
  const expected = sketch(tool.inputSchema, 0);
  const shown = expected.length > SKETCH_CHARS_MAX ? `${expected.slice(0, SKETCH_CHARS_MAX)}…` : expected;
  return `Wrong arguments for ${tool.id}: ${problem}. Expected ${shown}`;
}
