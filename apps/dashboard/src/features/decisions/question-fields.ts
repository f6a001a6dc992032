// A question as a form, and the form's entries as an answer. The gateway has the last word on whether it fits.
import type { Question } from "@reprise/contracts";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { InputError, parseJson, parseNumber } from "../../ui/controls/parse-json.ts";

interface Option {
  readonly label: string;
  readonly value: Json;
}

type Control =
  | { readonly kind: "text" | "json" }
  | { readonly kind: "number"; readonly isWhole: boolean; readonly min?: number; readonly max?: number }
  | { readonly kind: "one" | "many"; readonly options: readonly Option[] };

export type QuestionField = Control & {
  /** The property that it fills. Without one it is the whole answer. */
  readonly key?: string;
  readonly label: string;
  readonly hint?: string;
  readonly isRequired: boolean;
  readonly initial?: Json;
};

const YES_OR_NO: readonly Option[] = [
  { label: "Yes", value: true },
  { label: "No", value: false },
];

const textOf = (value: Json | undefined): string | undefined =>
  typeof value === "string" ? value : undefined;
const numberOf = (value: Json | undefined): number | undefined =>
  typeof value === "number" ? value : undefined;
const listOf = (value: Json | undefined): readonly Json[] => (Array.isArray(value) ? value : []);
const objectOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

const optionOf = (value: Json, title?: Json): Option => ({
  value,
  label: textOf(title) || textOf(value) || JSON.stringify(value),
});

function optionsOf(schema: JsonObject): readonly Option[] {
  if (schema.enum)
    return listOf(schema.enum).map((value, index) => optionOf(value, listOf(schema.enumNames)[index]));
  const variants = listOf(schema.oneOf ?? schema.anyOf).map(objectOf);
  const options = variants.flatMap((it) => (it.const === undefined ? [] : optionOf(it.const, it.title)));
  return options.length === variants.length ? options : [];
}

function controlOf(schema: JsonObject): Control {
  const options = optionsOf(schema);
  if (options.length > 0) return { kind: "one", options };
  switch (schema.type) {
    case "boolean":
      return { kind: "one", options: YES_OR_NO };
    case "string":
      return { kind: "text" };
    case "number":
    case "integer":
      return {
        kind: "number",
        isWhole: schema.type === "integer",
        min: numberOf(schema.minimum),
        max: numberOf(schema.maximum),
      };
    case "array": {
      const items = optionsOf(objectOf(schema.items));
      return items.length > 0 ? { kind: "many", options: items } : { kind: "json" };
    }
    default:
      return { kind: "json" };
  }
}

function fieldOf(schema: JsonObject, key: string | undefined, isRequired: boolean): QuestionField {
  const label = textOf(schema.title) || key || "Answer";
  return {
    ...controlOf(schema),
    key,
    label,
    hint: textOf(schema.description),
    isRequired,
    initial: schema.default,
  };
}

export function fieldsOf({ choices, schema }: Partial<Question>): QuestionField[] {
  if (choices) return [fieldOf({ enum: choices }, undefined, true)];
  const properties = Object.entries(objectOf(schema?.properties));
  if (properties.length === 0) return [fieldOf(schema ?? { type: "string" }, undefined, true)];
  const required = listOf(schema?.required);
  return properties.map(([key, inner]) => fieldOf(objectOf(inner), key, required.includes(key)));
}

/** `entries` are the texts that a form gives for the field. For options they are indexes. */
function valueOf(field: QuestionField, entries: readonly string[]): Json | undefined {
  if (field.kind === "many") {
    const picked = field.options.filter((_option, index) => entries.includes(String(index)));
    return picked.length > 0 || field.isRequired ? picked.map(({ value }) => value) : undefined;
  }
  const [text = ""] = entries;
  if (text === "") {
    if (field.isRequired) throw new InputError(`${field.label}: this is needed.`);
    return undefined;
  }
  if (field.kind === "one") return field.options[Number(text)]?.value;
  if (field.kind === "number") return parseNumber(text, field.label);
  return field.kind === "json" ? parseJson(text, field.label) : text;
}

export function answerOf(
  fields: readonly QuestionField[],
  entriesOf: (index: number) => readonly string[],
): Json {
  const values = fields.map((field, index) => [field.key, valueOf(field, entriesOf(index))] as const);
  if (fields[0]?.key === undefined) return values[0]?.[1] ?? null;
  return Object.fromEntries(values.filter(([, value]) => value !== undefined)) as JsonObject;
}
