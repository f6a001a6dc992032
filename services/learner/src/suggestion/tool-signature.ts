// What a tool's schemas say about how it fits with others.
import type { CatalogueTool } from "@reprise/contracts";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { keywordsOf, overlap } from "../text/words.ts";

export type DescribedTool = Pick<CatalogueTool, "id" | "server" | "name" | "inputSchema" | "outputSchema">;

export interface Field {
  readonly path: readonly string[];
  readonly words: ReadonlySet<string>;
  readonly schema: JsonObject;
  readonly isRequired: boolean;
}

export interface ToolSignature {
  readonly id: string;
  readonly server: string;
  readonly nameWords: ReadonlySet<string>;
  readonly inputs: readonly Field[];
  readonly outputs: readonly Field[];
}

const FIELDS_MAX = 64;
const OUTPUT_DEPTH_MAX = 3;

const objectOr = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

function fieldsOf(schema: JsonObject, depth: number, parent: readonly string[] = []): Field[] {
  if (depth === 0) return [];
  const required = Array.isArray(schema["required"]) ? (schema["required"] as Json[]) : [];
  const properties = objectOr(schema["properties"]);
  const names = new Set([...required.filter((name) => typeof name === "string"), ...Object.keys(properties)]);
  return [...names].slice(0, Math.max(FIELDS_MAX, required.length)).flatMap((name) => {
    const [path, inner] = [[...parent, name], objectOr(properties[name])];
    const field = {
      path,
      words: new Set(keywordsOf(name)),
      schema: inner,
      isRequired: required.includes(name),
    };
    return [field, ...fieldsOf(inner, depth - 1, path)];
  });
}

export function signatureOf({
  id,
  server,
  name,
  inputSchema,
  outputSchema = {},
}: DescribedTool): ToolSignature {
  const outputs = fieldsOf(outputSchema, OUTPUT_DEPTH_MAX).sort((a, b) => a.path.length - b.path.length);
  return {
    id,
    server,
    nameWords: new Set(keywordsOf(name)),
    inputs: fieldsOf(inputSchema, 1),
    outputs: outputs.slice(0, FIELDS_MAX),
  };
}

/** `search_movie` is likely to give a `movie_id`, unless it needs one itself. */
function namesTheThing(from: ToolSignature, input: Field): boolean {
  const things = [...input.words].filter((word) => word !== "id");
  const needsItToo = from.inputs.some((own) => own.isRequired && overlap(own.words, input.words) === 1);
  return input.words.has("id") && !needsItToo && things.some((thing) => from.nameWords.has(thing));
}

/** From 0 to 1: how well something that `from` gives matches something that `to` requires. */
export function schemaFit(from: ToolSignature, to: ToolSignature): number {
  const fits = to.inputs
    .filter((input) => input.isRequired)
    .flatMap((input) => [
      Number(from.server === to.server && namesTheThing(from, input)),
      ...from.outputs.map((output) => overlap(output.words, input.words)),
    ]);
  return Math.max(0, ...fits);
}

export function needsIdentifier({ inputs }: ToolSignature): boolean {
  return inputs.some((input) => input.isRequired && input.words.has("id"));
}
