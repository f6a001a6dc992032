// jsonc-parser's own edits drop the comments beside a key, and indent its neighbours anew.
import type { Json } from "@reprise/util/json";
import { createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { type Range, withoutRanges } from "./splice.ts";

const endOf = ({ offset, length }: Node): number => offset + length;

function commaAfter(text: string, property: Node | undefined): Range | undefined {
  if (!property) return undefined;
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(property));
  scanner.scan();
  const at = scanner.getTokenOffset();
  return text[at] === "," ? [at, at + 1] : undefined;
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
}

function indentUnitOf(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
}

function written(value: Json, text: string, indent: string): string {
  return JSON.stringify(value, undefined, indentUnitOf(text)).replaceAll("\n", `\n${indent}`);
}

function withoutProperty(text: string, property: Node): string {
  const siblings = property.parent?.children ?? [];
  const comma = commaAfter(text, property) ?? commaAfter(text, siblings[siblings.indexOf(property) - 1]);
  return withoutRanges(text, [[property.offset, endOf(property)], ...(comma ? [comma] : [])]);
}

function withProperty(text: string, object: Node, key: string, value: Json): string {
  const last = object.children?.at(-1);
  const close = endOf(object) - 1;
  const at = text.slice(0, close).trimEnd().length;
  const hasTrailingComma = commaAfter(text, last) !== undefined;
  const head =
    last && !hasTrailingComma
      ? `${text.slice(0, endOf(last))},${text.slice(endOf(last), at)}`
      : text.slice(0, at);
  const name = JSON.stringify(key);
  if (last && !text.slice(object.offset, close).includes("\n"))
    return `${head} ${name}: ${JSON.stringify(value)}${text.slice(at)}`;
  const outer = indentAt(text, object.offset);
  const indent = last ? indentAt(text, last.offset) : outer + indentUnitOf(text);
  const property = `${name}: ${written(value, text, indent)}${hasTrailingComma ? "," : ""}`;
  return `${head}\n${indent}${property}${last ? text.slice(at) : `\n${outer}${text.slice(close)}`}`;
}

/** Without a value, the key is removed. */
export function editJson(text: string, path: readonly string[], value: Json | undefined): string {
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (!root) return editJson(`${text}\n{}\n`.trimStart(), path, value);
  const node = findNodeAtLocation(root, [...path]);
  if (value === undefined) return node?.parent ? withoutProperty(text, node.parent) : text;
  if (node)
    return (
      text.slice(0, node.offset) + written(value, text, indentAt(text, node.offset)) + text.slice(endOf(node))
    );
  const [above, key = ""] = [path.slice(0, -1), path.at(-1)];
  const parent = findNodeAtLocation(root, above);
  return parent?.type === "object"
    ? withProperty(text, parent, key, value)
    : editJson(text, above, { [key]: value });
}
