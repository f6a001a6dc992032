// As much of a tool's input as a program spells out.
import type { Position } from "@reprise/contracts";
import type { Node } from "@reprise/language/syntax";
import { isExactInteger, isJsonObject, type Json } from "@reprise/util/json";
import type { Semantics } from "../semantics/semantics.ts";

export interface WrittenField {
  readonly name: string;
  readonly value: WrittenValue;
  readonly at?: Position;
}

export type WrittenValue =
  /** `isComplete` is false if a spread or a computed key may add fields, or replace these. */
  | { readonly kind: "object"; readonly fields: readonly WrittenField[]; readonly isComplete: boolean }
  | { readonly kind: "array"; readonly items: readonly WrittenValue[] }
  | { readonly kind: "scalar"; readonly value: string | number | boolean }
  | { readonly kind: "unknown" };

const UNKNOWN: WrittenValue = { kind: "unknown" };

export function writtenValueOf(node: Node | null, semantics: Semantics): WrittenValue {
  if (node?.type === "ArrayExpression")
    return { kind: "array", items: node.elements.map((item) => writtenValueOf(item, semantics)) };
  if (node?.type === "Literal") return scalarOf(node.value);
  if (node?.type !== "ObjectExpression") return UNKNOWN;
  const fields = new Map<string, WrittenField>();
  let isComplete = true;
  for (const property of node.properties) {
    const name =
      property.type === "Property" ? semantics.bindings.keyOf(property.key, property.computed) : undefined;
    if (name === "toJSON" || name === "__proto__") return UNKNOWN;
    if (property.type === "Property" && name !== undefined) {
      const at = semantics.source.positionAt(property.range[0]);
      fields.set(name, { name, value: writtenValueOf(property.value, semantics), at });
      if (semantics.bindings.globalName(property.value) === "undefined") fields.delete(name);
    } else isComplete = false;
  }
  return { kind: "object", fields: [...fields.values()], isComplete };
}

/** For the arguments of a listed task. */
export function writtenValueOfJson(value: Json): WrittenValue {
  if (Array.isArray(value)) return { kind: "array", items: value.map(writtenValueOfJson) };
  if (isExactInteger(value) || !isJsonObject(value)) return scalarOf(value);
  if (Object.keys(value).join() === "$ref") return UNKNOWN;
  const fields = Object.entries(value).map(([name, inner]) => ({ name, value: writtenValueOfJson(inner) }));
  return { kind: "object", fields, isComplete: true };
}

function scalarOf(value: unknown): WrittenValue {
  const isScalar = typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
  return isScalar ? { kind: "scalar", value: value as string | number | boolean } : UNKNOWN;
}
