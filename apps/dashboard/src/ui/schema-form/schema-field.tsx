// Chooses among the library's fields, and falls back on JSON where none of them would show the value as it is.
import { revealHidden } from "@reprise/review";
import { isJsonObject, sameJson } from "@reprise/util/json";
import getDefaultRegistry from "@rjsf/core/lib/getDefaultRegistry.js";
import {
  type FieldProps,
  getSchemaType,
  optionsList,
  RJSF_REF_CYCLE_KEY,
  type RJSFSchema,
  type UiSchema,
} from "@rjsf/utils";
import type { ReactNode } from "react";
import { asSource, isSource, sourceOf } from "./form-data.ts";
import styles from "./schema-form.module.css";

const RADIOS_MAX = 8;
const FORMATS_WITH_PICKER = new Set(["date", "date-time"]);
const LibraryField = getDefaultRegistry().fields.SchemaField!;

interface Drawing {
  readonly schema: RJSFSchema;
  readonly uiSchema?: UiSchema;
}

function SourceField({ fieldPathId, formData, schema, onChange }: FieldProps): ReactNode {
  const shared = {
    id: fieldPathId.$id,
    className: styles.source,
    value: sourceOf(formData),
    spellCheck: false,
    onChange: ({ target }: { target: { value: string } }) =>
      onChange(asSource(target.value), fieldPathId.path),
  };
  return schema.type === "number" ? (
    <input {...shared} />
  ) : (
    <textarea rows={1} placeholder="JSON" {...shared} />
  );
}

function labelOfChoice(value: unknown): string {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return typeof value === "string" && value !== "" && !isSource(value)
    ? revealHidden(value)
    : sourceOf(value);
}

/** Nothing unless the schema lists all its values. */
function choicesOf(schema: RJSFSchema): { value: unknown; label: string }[] | undefined {
  const values = schema.enum ?? (schema.type === "boolean" ? [true, false] : undefined);
  if (values)
    return values.map((value, index) => ({
      value,
      label: schema.enumNames?.[index] ?? labelOfChoice(value),
    }));
  const branches = schema.oneOf ?? schema.anyOf;
  return branches?.every((branch) => typeof branch === "object" && "const" in branch)
    ? optionsList(schema)
    : undefined;
}

/** A type or null is drawn as that type. */
function withoutNull(schema: RJSFSchema, resolve: (inner: RJSFSchema) => RJSFSchema): RJSFSchema {
  const { anyOf = [], ...rest } = schema;
  const others = (anyOf as RJSFSchema[]).filter(({ type }) => type !== "null");
  return others.length === 1 ? { ...resolve(others[0]!), ...rest } : schema;
}

/** What the schema does not name is shown too, as JSON. */
function withAllKeys(schema: RJSFSchema, data: object): RJSFSchema {
  const { additionalProperties: _additional, properties = {}, ...rest } = schema;
  const keys = Object.keys({ ...properties, ...data });
  const orAnything = (key: string) => {
    const known = Object.hasOwn(properties, key) ? properties[key] : undefined;
    return [key, typeof known === "object" ? known : {}];
  };
  return { ...rest, properties: Object.fromEntries(keys.map(orAnything)) };
}

function drawChoice(
  schema: RJSFSchema,
  { formData, required, fieldPathId }: FieldProps,
): Drawing | undefined {
  const choices = choicesOf(schema) ?? [];
  const values = choices.map(({ value }) => value) as NonNullable<RJSFSchema["enum"]>;
  if (!values.some((value) => formData === undefined || sameJson(value, formData))) return undefined;
  // A radio button cannot be cleared again.
  const hasRadios = (required || fieldPathId.path.length === 0) && choices.length <= RADIOS_MAX;
  return {
    schema: { title: schema.title, description: schema.description, type: "string", enum: values },
    uiSchema: {
      "ui:widget": hasRadios ? "radio" : "select",
      "ui:enumNames": choices.map(({ label }) => label),
    },
  };
}

function drawText(schema: RJSFSchema, { formData, required }: FieldProps): Drawing | undefined {
  const text: unknown = formData ?? "";
  if (getSchemaType(schema) !== "string" || typeof text !== "string" || isSource(text)) return undefined;
  const { format = "" } = schema;
  const hasPicker = FORMATS_WITH_PICKER.has(format) && (text === "" || !Number.isNaN(Date.parse(text)));
  return {
    schema,
    uiSchema: {
      "ui:widget": hasPicker ? format : "textarea",
      "ui:rows": 1,
      "ui:emptyValue": required ? "" : undefined,
    },
  };
}

function drawObject(schema: RJSFSchema, { formData = {}, registry }: FieldProps): Drawing | undefined {
  if (!isJsonObject(formData)) return undefined;
  if (schema.properties) return { schema: withAllKeys(schema, formData) };
  const branches = (schema.anyOf ?? schema.oneOf) as RJSFSchema[] | undefined;
  return branches?.every((branch) => registry.schemaUtils.retrieveSchema(branch).properties)
    ? { schema }
    : undefined;
}

function drawList(schema: RJSFSchema, { formData = [], registry }: FieldProps): Drawing | undefined {
  if (getSchemaType(schema) !== "array" || !isJsonObject(schema.items) || !Array.isArray(formData))
    return undefined;
  const isSet =
    registry.schemaUtils.isSelect(schema.items as RJSFSchema) && new Set(formData).size === formData.length;
  return isSet
    ? { schema: { ...schema, uniqueItems: true }, uiSchema: { "ui:widget": "checkboxes" } }
    : { schema };
}

function drawSource(schema: RJSFSchema): Drawing {
  const { title, description } = schema;
  const isNumber = ["number", "integer"].includes(String(getSchemaType(schema)));
  return {
    schema: { title, description, type: isNumber ? "number" : "string" },
    uiSchema: { "ui:field": SourceField },
  };
}

function drawingOf(props: FieldProps): Drawing {
  const resolve = (inner: RJSFSchema): RJSFSchema =>
    props.registry.schemaUtils.retrieveSchema(inner, props.formData);
  const schema = withoutNull(resolve(props.schema), resolve);
  return (
    drawChoice(schema, props) ??
    drawText(schema, props) ??
    drawObject(schema, props) ??
    drawList(schema, props) ??
    drawSource(schema)
  );
}

export function SchemaField(props: FieldProps): ReactNode {
  // The library has the person open a schema that refers to itself, one level at a time.
  const isCycle = RJSF_REF_CYCLE_KEY in props.schema;
  return <LibraryField {...props} uiSchema={undefined} {...(!isCycle && drawingOf(props))} />;
}
