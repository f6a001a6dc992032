// Fills an argument only from an earlier task's result or from the intent's own words.
import type { MissingArgument } from "@reprise/contracts";
import type { Json, JsonObject } from "@reprise/util/json";
import { derive, type CallRule } from "../prediction/derivation.ts";
import type { Path } from "../prediction/paths.ts";
import { keywordsOf, overlap } from "../text/words.ts";
import type { Field, ToolSignature } from "./tool-signature.ts";

export interface Step {
  readonly id: string;
  readonly tool: ToolSignature;
}

export type ArgumentValue =
  | { readonly kind: "value"; readonly value: Json }
  | { readonly kind: "reference"; readonly task: string; readonly path: Path }
  | ({ readonly kind: "missing"; readonly hasDefault?: true } & Pick<
      MissingArgument,
      "type" | "description"
    >);

interface ArgumentSources {
  readonly intent: string;
  readonly dependencies: readonly Step[];
  /** How this tool's arguments have derived in the past, the most successful way first. */
  readonly rules: readonly CallRule[];
}

const DESCRIPTION_CHARS_MAX = 200;

/** A `$ref` joins its steps with dots, and cannot count from the end. */
const isSpellable = (path: Path): boolean =>
  path.every((step) => (typeof step === "number" ? step >= 0 : /^[^.]+$/.test(step)));

function typeOf({ type }: JsonObject): string {
  if (Array.isArray(type)) return type.join(" | ");
  return typeof type === "string" ? type : "unknown";
}

function asLearned(
  name: string,
  { intent, dependencies, rules }: ArgumentSources,
): ArgumentValue | undefined {
  for (const { tool, sources } of rules) {
    const source = sources.find(([argument]) => argument === name)?.[1];
    // Going through a list takes a loop, and one item of it would be a guess.
    if (source?.kind === "item") return undefined;
    if (source?.kind === "field" && source.part === "result" && isSpellable(source.path)) {
      const from = dependencies.find((step) => step.tool.id === source.tool);
      if (from) return { kind: "reference", task: from.id, path: source.path };
    }
    if (source?.kind === "intent") {
      const value = derive({ tool, sources: [[name, source]] }, { intent, calls: [] })?.args[name];
      if (value !== undefined) return { kind: "value", value };
    }
  }
  return undefined;
}

/** The one output of a dependency that has the argument's name and no other type. */
function asDeclared(input: Field, { dependencies }: ArgumentSources): ArgumentValue | undefined {
  const suits = ({ words, schema, path }: Field): boolean => {
    const [given, wanted] = [typeOf(schema), typeOf(input.schema)];
    const typesAgree = given === wanted || given === "unknown" || wanted === "unknown";
    return overlap(words, input.words) === 1 && typesAgree && isSpellable(path);
  };
  const [only, ...rivals] = dependencies.flatMap(({ id, tool }) =>
    tool.outputs.filter(suits).map(({ path }): ArgumentValue => ({ kind: "reference", task: id, path })),
  );
  return rivals.length === 0 ? only : undefined;
}

/** The one allowed value that the intent spells out. */
function asNamed({ schema }: Field, { intent }: ArgumentSources): ArgumentValue | undefined {
  const spoken = ` ${keywordsOf(intent).join(" ")} `;
  const choices = Array.isArray(schema["enum"]) ? (schema["enum"] as Json[]) : [];
  const [value, ...rivals] = choices.filter(
    (choice) =>
      typeof choice === "string" &&
      /\p{L}{3}/u.test(choice) &&
      spoken.includes(` ${keywordsOf(choice).join(" ")} `),
  );
  return value !== undefined && rivals.length === 0 ? { kind: "value", value } : undefined;
}

function asMissing({ schema }: Field): ArgumentValue {
  const { description } = schema;
  return {
    kind: "missing",
    type: typeOf(schema),
    ...(typeof description === "string" && { description: description.slice(0, DESCRIPTION_CHARS_MAX) }),
  };
}

/** Covers the required arguments, and those that past calls are known to have derived. */
export function fillArguments(tool: ToolSignature, from: ArgumentSources): Map<string, ArgumentValue> {
  const values = new Map<string, ArgumentValue>();
  const declared = new Map(tool.inputs.map((input) => [input.path[0]!, input]));
  // Some servers declare no arguments at all, and then only past calls tell of them.
  const usual = declared.size === 0 ? (from.rules[0]?.sources.map(([name]) => name) ?? []) : [];
  for (const name of usual) values.set(name, asLearned(name, from) ?? { kind: "missing", type: "unknown" });
  for (const [name, input] of declared) {
    const learned = asLearned(name, from);
    if (learned) values.set(name, learned);
    else if (input.isRequired)
      values.set(name, asDeclared(input, from) ?? asNamed(input, from) ?? asMissing(input));
  }
  return values;
}
