// Where a draft's arguments come from. A read may be given a good guess. A write, and a read that feeds one, is given
// only what runs have shown whose intents had the same words: a like name, a like type or a like intent is a guess.
import type { MissingArgument } from "@reprise/contracts";
import type { Json, JsonObject } from "@reprise/util/json";
import type { Path } from "../prediction/paths.ts";
import { keywordsOf, overlap } from "../text/words.ts";
import { argumentIn, callsTo, flowsInto, hasVaried, type Precedent, spelledValue } from "./precedents.ts";
import type { Field, ToolSignature } from "./tool-signature.ts";

export interface Step {
  readonly id: string;
  readonly tool: ToolSignature;
}

export type ArgumentValue =
  | { readonly kind: "value"; readonly value: Json }
  | { readonly kind: "reference"; readonly task: string; readonly path: Path }
  | ({ readonly kind: "missing"; readonly isOptional?: true } & Pick<
      MissingArgument,
      "type" | "description"
    >);

interface ArgumentSources {
  readonly intent: string;
  readonly dependencies: readonly Step[];
  /** The likest first. */
  readonly precedents: readonly Precedent[];
}

const DESCRIPTION_CHARS_MAX = 200;
/** A read follows this many of the likest runs that called it. */
const READ_PRECEDENTS_MAX = 3;

/** A `$ref` joins its steps with dots. */
const isSpellable = (path: Path): boolean => path.every((step) => /^[^.]+$/.test(String(step)));

function typeOf({ type }: JsonObject): string {
  if (Array.isArray(type)) return type.join(" | ");
  return typeof type === "string" ? type : "unknown";
}

/** As all of `runs` did it. */
function asShown(
  tool: string,
  name: string,
  runs: readonly Precedent[],
  dependencies: readonly Step[],
): ArgumentValue | undefined {
  const value = spelledValue(tool, name, runs);
  if (value !== undefined) return { kind: "value", value };
  const tasks = new Map(dependencies.map((step) => [step.tool.id, step.id]));
  const flow = flowsInto(tool, name, [...tasks.keys()], runs).find(({ path }) => isSpellable(path));
  return flow && { kind: "reference", task: tasks.get(flow.tool)!, path: flow.path };
}

/** A text that the argument has had before, and that is a word of this intent. */
function asRepeated(tool: string, name: string, from: ArgumentSources): ArgumentValue | undefined {
  const words = new Set(from.intent.split(/[.,;:!?]*(?:\s+|$)/));
  const [value, ...rivals] = new Set(
    from.precedents
      .map((run) => argumentIn(run, tool, name))
      .filter((old) => typeof old === "string" && old !== "" && words.has(old)),
  );
  return value !== undefined && rivals.length === 0 ? { kind: "value", value } : undefined;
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

function asMissing({ schema, isRequired }: Field): ArgumentValue {
  const { description } = schema;
  return {
    kind: "missing",
    type: typeOf(schema),
    ...(!isRequired && { isOptional: true }),
    ...(typeof description === "string" && { description: description.slice(0, DESCRIPTION_CHARS_MAX) }),
  };
}

const namesIn = (tool: string, runs: readonly Precedent[]): Set<string> =>
  new Set(runs.flatMap((run) => callsTo(tool, run)).flatMap(({ args = {} }) => Object.keys(args)));

/** Some servers declare no arguments at all, and then only past calls tell of them. */
function inputsOf({ id, inputs }: ToolSignature, runs: readonly Precedent[]): Map<string, Field> {
  if (inputs.length > 0) return new Map(inputs.map((input) => [input.path[0]!, input]));
  const field = (name: string): Field => ({ path: [name], words: new Set(), schema: {}, isRequired: false });
  return new Map([...namesIn(id, runs)].map((name) => [name, field(name)]));
}

/** For a read. Covers the required arguments, and others that past runs account for. */
export function likelyArguments(tool: ToolSignature, from: ArgumentSources): Map<string, ArgumentValue> {
  const used = from.precedents.filter((run) => callsTo(tool.id, run).length > 0);
  const runs = used.slice(0, READ_PRECEDENTS_MAX);
  const values = new Map<string, ArgumentValue>();
  for (const [name, input] of inputsOf(tool, runs.slice(0, 1))) {
    const learned = asShown(tool.id, name, runs, from.dependencies) ?? asRepeated(tool.id, name, from);
    if (learned) values.set(name, learned);
    else if (input.isRequired || tool.inputs.length === 0)
      values.set(name, asDeclared(input, from) ?? asNamed(input, from) ?? asMissing(input));
  }
  return values;
}

/** For a write, or a read that feeds one. To leave out an optional argument, such as a filter, can be a guess too. */
export function certainArguments(tool: ToolSignature, from: ArgumentSources): Map<string, ArgumentValue> {
  const alike = from.precedents.filter(({ respelled }) => respelled);
  const witnesses = alike.length > 0 ? alike : from.precedents;
  const passed = namesIn(tool.id, witnesses);
  const isUnconstrained = alike.length === 0 && !tool.inputs.some(({ isRequired }) => isRequired);
  const values = new Map<string, ArgumentValue>();
  for (const [name, input] of inputsOf(tool, witnesses)) {
    const shown = asShown(tool.id, name, alike, from.dependencies);
    // A program picks a list's item by more than its position, and a value that never varied may match by chance.
    const isDoubtful =
      shown?.kind === "reference" &&
      (shown.path.some((step) => typeof step === "number") || !hasVaried(tool.id, name, alike));
    const isHinted = alike.length === 0 && (asDeclared(input, from) ?? asNamed(input, from)) !== undefined;
    if (shown && !isDoubtful) values.set(name, shown);
    else if (input.isRequired || passed.has(name) || isHinted || isUnconstrained)
      values.set(name, asMissing(input));
  }
  return values;
}
