// Values given on the command line or in files.
import { isJsonObject, type Json, type JsonObject, parseJson as parseExactly } from "@reprise/util/json";
import { UsageError } from "@reprise/util/usage-error";
import { InvalidArgumentError } from "commander";
import { type Node as JsonNode, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { parse } from "yaml";
import type { Cli } from "../core/cli.ts";
import { nameOf, readInput } from "./files.ts";

/** JSON would turn 1e999, and YAML's .inf and .nan, into null without a word. */
function asJson(value: unknown, where: string): Json {
  const text = JSON.stringify(value, (key, inner: unknown) => {
    if (typeof inner === "bigint") return JSON.rawJSON(String(inner));
    if (typeof inner !== "number" || Number.isFinite(inner)) return inner;
    const problem = Number.isNaN(inner) ? "is not a number" : "is too large for a number";
    throw new UsageError(`${where}: ${key ? `"${key}"` : "it"} ${problem}. Put it in quotes.`);
  });
  return parseExactly(text);
}

export function parseJson(text: string, where: string): Json {
  let value: unknown;
  try {
    value = parseExactly(text);
  } catch (error) {
    throw new UsageError(`${where} is not JSON: ${(error as Error).message}`);
  }
  return asJson(value, where);
}

function valueOfNode({ type, value, offset, length, children = [] }: JsonNode, text: string): unknown {
  if (type === "number") return parseExactly(text.slice(offset, offset + length));
  const items = children.map((child) => valueOfNode(child, text));
  if (type === "object") return Object.fromEntries(items as [string, unknown][]);
  return type === "array" || type === "property" ? items : value;
}

/** JSON with the comments and trailing commas that people put in files. */
function parseJsonc(text: string, where: string): Json {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (tree && !error) return asJson(valueOfNode(tree, text), where);
  const before = text.slice(0, error?.offset).split("\n");
  const code = error ? printParseErrorCode(error.error) : "ValueExpected";
  const problem = code.replace(/\B[A-Z]/g, (first) => ` ${first}`);
  const column = (before.at(-1)?.length ?? 0) + 1;
  throw new UsageError(`${where}, line ${before.length}, column ${column}: ${problem.toLowerCase()}.`);
}

function parseYaml(text: string, where: string): Json {
  let value: unknown;
  try {
    value = parse(text, { merge: true, intAsBigInt: true, logLevel: "error" });
  } catch (error) {
    throw new UsageError(`${where}: ${(error as Error).message.trimEnd()}`);
  }
  return asJson(value, where);
}

/** Drops the Markdown fence of text that was copied from a chat, and keeps its line numbers. */
export function unfenced(text: string): string {
  const opened = text.replace(/^(\s*)```(?:jsonc?|ya?ml)?[ \t]*(?=\n)/i, "$1");
  return opened !== text && text.trimEnd().endsWith("```") ? opened.trimEnd().slice(0, -3) : text;
}

export function parseDataFile(saved: string, file: string): Json {
  const text = unfenced(saved);
  const isJson = !/\.ya?ml$/i.test(file) && /^\s*([[{]|\/[/*])/.test(text);
  return (isJson ? parseJsonc : parseYaml)(text, nameOf(file));
}

/** JSON as typed, or `@FILE` for a file of JSON or YAML. */
export async function readValue(cli: Cli, typed: string, where: string): Promise<Json> {
  if (!typed.startsWith("@")) return parseJson(typed, where);
  const file = typed.slice(1);
  return parseDataFile(await readInput(cli, file), file);
}

export async function readObject(cli: Cli, typed: string, where: string): Promise<JsonObject> {
  const value = await readValue(cli, typed, where);
  if (!isJsonObject(value)) throw new UsageError(`${where} must be an object, such as {"path": "a.txt"}.`);
  return value;
}

/** One object stands for a list of one. */
export function objectsOf(value: Json, where: string): JsonObject[] {
  const items: unknown[] = Array.isArray(value) ? value : [value];
  if (!items.every(isJsonObject)) throw new UsageError(`${where} must be an object, or a list of objects.`);
  return items;
}

/** A parser for a flag that takes a whole number. */
export function wholeNumber(min: number, max: number = Number.MAX_SAFE_INTEGER): (typed: string) => number {
  return (typed) => {
    const number = /^\d+$/.test(typed) ? Number(typed) : Number.NaN;
    if (number >= min && number <= max) return number;
    const range = max === Number.MAX_SAFE_INTEGER ? `, ${min} or more` : ` from ${min} to ${max}`;
    throw new InvalidArgumentError(`Give a whole number${range}.`);
  };
}

export function fraction(typed: string): number {
  const number = typed.trim() === "" ? Number.NaN : Number(typed);
  if (number >= 0 && number <= 1) return number;
  throw new InvalidArgumentError("Give a number from 0 to 1.");
}

export function commaList(typed: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...typed.split(",").map((item) => item.trim())].filter(Boolean);
}
