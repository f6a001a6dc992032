// What a tool's schemas say about how it fits with others.
import type { CatalogueTool } from "@reprise/contracts";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { actionsOf } from "../text/actions.ts";
import { splitIdentifier } from "../text/tool-text.ts";
import { actionTermsOf, keywordsOf, overlap, searchWordsOf } from "../text/words.ts";

export type DescribedTool = Pick<
  CatalogueTool,
  "id" | "server" | "name" | "description" | "inputSchema" | "outputSchema"
> &
  Partial<Pick<CatalogueTool, "effect" | "declaresWrite">>;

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
  /** The words of its name, of that and its description, and of those and its fields. */
  readonly terms: Readonly<Record<"name" | "purpose" | "all", ReadonlySet<string>>>;
  /** Whether it is anything but a known read. */
  readonly writes: boolean;
  /** The same, but for a tool that gives no hint and is named or described as a look-up or a calculation. */
  readonly mayChange: boolean;
  /** The kind of change that its name or its server says it makes, if either does. */
  readonly change: "loss" | "change" | undefined;
  /** The words that say what it does: those of its name and its first sentence. */
  readonly actions: ReadonlySet<string>;
  readonly inputs: readonly Field[];
  readonly outputs: readonly Field[];
}

const FIELDS_MAX = 64;
const DESCRIPTION_CHARS_MAX = 600;
const OUTPUT_DEPTH_MAX = 3;

const LOOKING_VERBS = new Set(
  "analyse analyze calculate compute count describe find get list look read retrieve search show".split(" "),
);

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

/** This decides which drafts are offered and what may run side by side, but never what a tool is given. */
function seemsToLook({ name, description, declaresWrite }: DescribedTool): boolean {
  const starts = [name, description.replace(/^\s*\[.*?\]/, "").slice(0, 40)];
  const doesMore = /(^|[^a-z])(and|or)[^a-z]|[a-z](And|Or)[A-Z]/.test(name);
  return !declaresWrite && !doesMore && starts.some((start) => LOOKING_VERBS.has(keywordsOf(start)[0] ?? ""));
}

function changeOf({ name, declaresWrite }: DescribedTool): ToolSignature["change"] {
  const kinds = splitIdentifier(name)
    .split(" ")
    .map((word) => actionsOf(word)[0]?.kind);
  if (kinds.includes("loss")) return "loss";
  return declaresWrite || kinds[0] === "change" ? "change" : undefined;
}

function readSignature(tool: DescribedTool): ToolSignature {
  const { id, server, name, inputSchema, outputSchema = {} } = tool;
  const writes = tool.effect !== "read";
  const mayChange = writes && !seemsToLook(tool);
  const outputs = fieldsOf(outputSchema, OUTPUT_DEPTH_MAX).sort((a, b) => a.path.length - b.path.length);
  const inputs = fieldsOf(inputSchema, 1);
  const purpose = `${name} ${tool.description.slice(0, DESCRIPTION_CHARS_MAX)}`;
  const fields = [...inputs, ...outputs.slice(0, FIELDS_MAX)].map(({ path }) => path.at(-1));
  const terms = (text: string): Set<string> => new Set(searchWordsOf(text).map(({ term }) => term));
  return {
    id,
    server,
    nameWords: new Set(keywordsOf(name)),
    writes,
    mayChange,
    change: mayChange ? changeOf(tool) : undefined,
    actions: new Set(actionTermsOf(purpose.split(/\.\s/, 1)[0]!)),
    terms: { name: terms(name), purpose: terms(purpose), all: terms([purpose, ...fields].join(" ")) },
    inputs,
    outputs: outputs.slice(0, FIELDS_MAX),
  };
}

const signatures = new WeakMap<DescribedTool, ToolSignature>();

/** Kept, since a corpus is built anew after every trace. */
export function signatureOf(tool: DescribedTool): ToolSignature {
  if (!signatures.has(tool)) signatures.set(tool, readSignature(tool));
  return signatures.get(tool)!;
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
