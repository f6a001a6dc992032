// Compares what a program gives and expects with the tools' declared schemas. Only this can refuse a program, since
// TypeScript's types do not hold for loose JavaScript, which adds fields and reuses variables.
import { type CatalogueTool, type Diagnostic, ITERATOR } from "@reprise/contracts";
import { resolveReference } from "@reprise/language/signatures";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import type { ToolUse } from "../passes/tool-uses/find-tool-uses.ts";
import type { WrittenValue } from "../passes/tool-uses/written-value.ts";
import { fieldsSentence, listOf, partOf, quoted, sentence, withArticle } from "./wording.ts";

export type Schemas = Pick<CatalogueTool, "inputSchema" | "outputSchema">;

/** Its message is written only if it is shown, since that takes as long as the schema is large. */
interface Finding {
  readonly place: ToolUse["place"];
  readonly isCertain: boolean;
  readonly message: () => string;
}

export const DIAGNOSTICS_MAX = 20;
const REFERENCE_HOPS_MAX = 16;
const PROTOTYPES: ReadonlyMap<Json | undefined, object> = new Map<string, object>([
  ["object", Object.prototype],
  ["array", Array.prototype],
  ["string", String.prototype],
  ["number", Number.prototype],
  ["integer", Number.prototype],
  ["boolean", Boolean.prototype],
]);

const sets = new WeakMap<object, ReadonlySet<Json>>();

/** A program can have thousands of values checked against one long list. */
function setOf(list: Json | undefined): ReadonlySet<Json> | undefined {
  if (!Array.isArray(list)) return undefined;
  if (!sets.has(list)) sets.set(list, new Set(list));
  return sets.get(list);
}

/** What cannot be followed allows anything. */
function resolve(schema: Json | undefined, root: JsonObject): JsonObject {
  let target = schema;
  for (let hops = 0; isJsonObject(target) && hops < REFERENCE_HOPS_MAX; hops++) {
    if (typeof target.$ref !== "string") return target;
    target = resolveReference(root, target.$ref);
  }
  return {};
}

const propertiesOf = ({ properties }: JsonObject): JsonObject => (isJsonObject(properties) ? properties : {});
const propertyOf = (schema: JsonObject, name: string): Json | undefined =>
  Object.hasOwn(propertiesOf(schema), name) ? propertiesOf(schema)[name] : undefined;
const itemsOf = (schema: JsonObject): Json | undefined => (schema.prefixItems ? undefined : schema.items);
const isClosed = (schema: JsonObject): boolean =>
  schema.additionalProperties === false && schema.patternProperties === undefined;
const fieldsOf = (schema: JsonObject, wanted: string): string =>
  fieldsSentence(Object.keys(propertiesOf(schema)), wanted);

/** Says why the path leads nowhere, if its last field is the one that cannot exist. */
function checkRead(tool: string, root: JsonObject, path: readonly string[]): Finding["message"] | undefined {
  const [owners, field] = [path.slice(0, -1), path.at(-1)!];
  const isIndex = (key: string): boolean => /^\d+$/.test(key);
  let owner = resolve(root, root);
  for (const key of owners)
    owner = resolve(owner.type === "array" && isIndex(key) ? itemsOf(owner) : propertyOf(owner, key), root);
  const { type } = owner;
  const prototype = PROTOTYPES.get(type);
  if (!prototype || field in prototype) return undefined;
  const subject = sentence(partOf(`the result of ${tool}`, owners));
  if (type !== "object") {
    if (isIndex(field) || field === ITERATOR) return undefined;
    return () => `${subject} is ${withArticle(String(type))}, which has no field ${quoted(field)}.`;
  }
  if (field === ITERATOR) return () => `${subject} is an object, not an array. ${fieldsOf(owner, "")}`;
  if (!isClosed(owner) || propertyOf(owner, field) !== undefined) return undefined;
  return () => `${subject} has no field ${quoted(field)}. ${fieldsOf(owner, field)}`;
}

/** Says what the schema wants instead, if the value is of another type or is none of its choices. */
function expectation(value: WrittenValue, schema: JsonObject): (() => string) | undefined {
  if (value.kind === "unknown") return undefined;
  const { type } = schema;
  const choices = setOf(schema.enum);
  const given = value.kind === "scalar" ? typeof value.value : value.kind;
  if (typeof type === "string" && PROTOTYPES.has(type) && given !== type.replace("integer", "number"))
    return () => `${withArticle(type)}, not ${withArticle(given)}`;
  if (given !== "string" || value.kind !== "scalar" || !choices || choices.has(value.value)) return undefined;
  return () => `one of: ${listOf(Array.from(choices, (choice) => JSON.stringify(choice)))}`;
}

interface InputPart {
  readonly value: WrittenValue;
  readonly schema: Json | undefined;
  readonly path: readonly string[];
  readonly place: ToolUse["place"];
  readonly isCertain: boolean;
}

function* checkInput(tool: string, root: JsonObject, part: InputPart): Generator<Finding> {
  const { value, path, place } = part;
  const schema = resolve(part.schema, root);
  const subject = (): string => sentence(partOf(`the input of ${tool}`, path));
  const expected = expectation(value, schema);
  if (expected)
    return yield { place, isCertain: false, message: () => `${subject()} must be ${expected()}.` };
  if (value.kind === "array") {
    for (const [index, item] of value.items.entries())
      yield* checkInput(tool, root, {
        ...part,
        value: item,
        schema: itemsOf(schema),
        path: [...path, `${index}`],
      });
  }
  if (value.kind !== "object") return;

  const isCertain = part.isCertain && value.isComplete;
  const given = new Set<Json>(value.fields.map(({ name }) => name));
  const required = value.isComplete ? setOf(schema.required) : undefined;
  const missing = required?.values().find((name) => !given.has(name));
  if (typeof missing === "string") {
    const message = (): string =>
      `${subject()} lacks the required field ${quoted(missing)}. ${fieldsOf(schema, missing)}`;
    yield { place, isCertain, message };
  }
  for (const { name, value: inner, at = place } of value.fields) {
    const property = propertyOf(schema, name);
    if (property !== undefined) {
      yield* checkInput(tool, root, {
        value: inner,
        schema: property,
        path: [...path, name],
        place: at,
        isCertain,
      });
    } else if (isClosed(schema)) {
      const message = (): string => `${subject()} has no field ${quoted(name)}. ${fieldsOf(schema, name)}`;
      // A field whose value turns out to be undefined is not sent.
      yield { place: at, isCertain: isCertain && inner.kind !== "unknown", message };
    }
  }
}

function* checkUse(use: ToolUse, { inputSchema, outputSchema = {} }: Schemas): Generator<Finding> {
  const { tool, input, place, mustSucceed } = use;
  yield* checkInput(tool, inputSchema, {
    value: input,
    schema: inputSchema,
    path: [],
    place,
    isCertain: mustSucceed,
  });
  for (const { at, isCertain } of use.unawaited) {
    const message = (): string => `This is the promise of a call to ${tool}, not its result. Add await.`;
    yield { place: at, isCertain, message };
  }
  for (const { path, at } of use.reads) {
    const message = checkRead(tool, outputSchema, path);
    if (message) yield { place: at, isCertain: true, message };
  }
}

/** Errors first. */
export function checkSchemas(uses: readonly ToolUse[], tools: ReadonlyMap<string, Schemas>): Diagnostic[] {
  return uses
    .flatMap((use) => (tools.has(use.tool) ? [...checkUse(use, tools.get(use.tool)!)] : []))
    .sort((a, b) => Number(b.isCertain) - Number(a.isCertain))
    .slice(0, DIAGNOSTICS_MAX)
    .map(({ place, isCertain, message }) => ({
      ...place,
      severity: isCertain ? "error" : "hint",
      message: message(),
    }));
}
