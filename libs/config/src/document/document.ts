// A YAML, JSON, JSONC or TOML file as data, which can still say on what line each key stands.
import { readFileSync, statSync } from "node:fs";
import { decodeText, NotTextError } from "@reprise/util/decoding";
import { isJsonObject } from "@reprise/util/json";
import { type Node as JsonNode, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import {
  type Document as YamlDocument,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  parseDocument,
  visit,
} from "yaml";
import { ConfigError, type KeyPath, type ConfigLocation } from "./config-error.ts";
import { isTomlFile, parseToml } from "./toml.ts";

// Claude Code keeps its history in the same file as its servers.
const FILE_BYTES_MAX = 32 * 1024 * 1024;
const NESTING_MAX = 100;
/** An argument such as 007, 1.10 or an id of twenty digits must reach the server as it was written. */
const TEXT_BLOCKS = new Set<unknown>(["args", "env", "headers"]);

export interface ConfigDocument {
  readonly data: unknown;
  /** The place of the key, or of the nearest key above it that exists. */
  placeOf(path: KeyPath): ConfigLocation;
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

function jsonData(
  text: string,
  node: JsonNode,
  path: KeyPath,
  fail: (problem: string, at: JsonNode, path?: KeyPath) => never,
): unknown {
  if (path.length > NESTING_MAX) fail(`It is nested more than ${NESTING_MAX} deep.`, node);
  const children = node.children ?? [];
  if (node.type === "array")
    return children.map((child, index) => jsonData(text, child, [...path, index], fail));
  if (node.type === "number" && TEXT_BLOCKS.has(path.at(-2)))
    return text.slice(node.offset, node.offset + node.length);
  if (node.type !== "object") return node.value;
  const members = new Map<string, unknown>();
  for (const property of children) {
    const [key, value] = property.children as [JsonNode, JsonNode];
    if (members.has(key.value)) fail("This key is given twice.", key, [...path, key.value]);
    members.set(key.value, jsonData(text, value, [...path, key.value], fail));
  }
  return Object.fromEntries(members);
}

function jsonOffset(node: JsonNode | undefined, [step, ...rest]: KeyPath): number | undefined {
  if (node?.type === "array" && typeof step === "number") {
    const item = node.children?.[step];
    return jsonOffset(item, rest) ?? item?.offset;
  }
  if (node?.type !== "object") return undefined;
  const property = node.children?.find((child) => child.children?.[0]?.value === step);
  return jsonOffset(property?.children?.[1], rest) ?? property?.offset;
}

/** Slips that a parser's own words do not point to, most of them from pasting. */
const SYNTAX_HINTS: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/, "Remove the Markdown fence."],
  [/\u00a0/, "A non-breaking space stands here: type an ordinary one."],
  [/[“”‘’]/, "Use straight quotes."],
  [/"[^"]*\w:\\(?!\\)/, "Write each backslash of a Windows path twice."],
  [/[[{,]\s*(?:[\w-]+:\s+)?[\w ./-]{0,200}\$\{/, "Inside [ ] or { }, put ${VARIABLE} in quotes."],
];
const HINTED_CHARS_MAX = 1000;

function syntaxError(problem: string, text: string, offset: number, file: string): ConfigError {
  const line = lineAt(text, offset);
  const written = text.split("\n")[line - 1]?.slice(0, HINTED_CHARS_MAX) ?? "";
  const hint = SYNTAX_HINTS.find(([pattern]) => pattern.test(written))?.[1];
  return new ConfigError(hint ? `${problem}. ${hint}` : `${problem}.`, { file, line });
}

function parseJson(text: string, file: string): ConfigDocument {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) {
    const words = printParseErrorCode(error.error)
      .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
      .toLowerCase();
    throw syntaxError(`This is not valid JSON: ${words}`, text, error.offset, file);
  }
  const fail = (problem: string, at: JsonNode, path?: KeyPath): never => {
    throw new ConfigError(problem, { file, line: lineAt(text, at.offset), path });
  };
  return {
    data: root && jsonData(text, root, [], fail),
    placeOf: (path) => ({ file, path, line: lineAt(text, jsonOffset(root, path) ?? 0) }),
  };
}

function yamlOffset(node: unknown, [step, ...rest]: KeyPath): number | undefined {
  if (isSeq(node) && typeof step === "number") {
    const item = node.items[step];
    return yamlOffset(item, rest) ?? (isNode(item) ? item.range?.[0] : undefined);
  }
  if (!isMap(node) || step === undefined) return undefined;
  const pair = node.items.find(({ key }) => isScalar(key) && String(key.value) === step);
  return yamlOffset(pair?.value, rest) ?? (isNode(pair?.key) ? pair.key.range?.[0] : undefined);
}

export function keepTextAsWritten(document: YamlDocument): void {
  visit(document, {
    Scalar(key, scalar, above) {
      const owner = above.at(key === "value" ? -3 : -2);
      const isText =
        key !== "key" && isPair(owner) && isScalar(owner.key) && TEXT_BLOCKS.has(owner.key.value);
      if (isText && (scalar.value !== null || scalar.source === "~"))
        scalar.value = scalar.source ?? scalar.value;
    },
  });
}

function parseYaml(text: string, file: string): ConfigDocument {
  const document = parseDocument(text, {
    merge: true,
    prettyErrors: false,
    stringKeys: false,
    logLevel: "error",
  });
  const fail = (problem: string, offset = 0): never => {
    throw new ConfigError(problem, { file, line: lineAt(text, offset) });
  };
  const [error] = document.errors;
  if (error) {
    // What the parser quotes may be a secret.
    throw syntaxError(
      `This is not valid YAML: ${error.message.replace(/: ["'].*$/s, "")}`,
      text,
      error.pos[0],
      file,
    );
  }
  visit(document, {
    Alias(_key, alias, above) {
      const target = alias.resolve(document);
      if (!target)
        fail("This alias names no anchor. Put text that starts with * in quotes.", alias.range?.[0]);
      else if (above.includes(target)) fail("This alias refers to itself.", alias.range?.[0]);
    },
  });
  keepTextAsWritten(document);
  return {
    data: document.toJS({ maxAliasCount: 1000 }),
    placeOf: (path) => ({ file, path, line: lineAt(text, yamlOffset(document.contents, path) ?? 0) }),
  };
}

/** The name's ending decides the format; with any other name, the first character does. */
export function isJsonText(text: string, file: string): boolean {
  return /\.jsonc?$/i.test(file) || (!/\.ya?ml$/i.test(file) && /^\s*[{/]/.test(text));
}

export function parseDocumentText(text: string, file: string): ConfigDocument {
  try {
    if (isTomlFile(file)) return parseToml(text, file);
    return isJsonText(text, file) ? parseJson(text, file) : parseYaml(text, file);
  } catch (error) {
    if (error instanceof ConfigError) throw error;
    const reason = error instanceof RangeError ? "it is nested too deeply" : (error as Error).message;
    throw new ConfigError(`It cannot be read: ${reason}.`, { file, line: 1 });
  }
}

const READ_PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: "There is no such file.",
  EISDIR: "This is a folder, not a file.",
  EACCES: "You may not read this file.",
};

export function readConfigText(file: string): string {
  try {
    if (statSync(file).size <= FILE_BYTES_MAX) return decodeText(readFileSync(file));
  } catch (error) {
    if (error instanceof NotTextError)
      throw new ConfigError(`It cannot be read: ${error.message}.`, { file });
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new ConfigError(READ_PROBLEMS[code] ?? message, { file });
  }
  throw new ConfigError(`It is larger than the limit of ${FILE_BYTES_MAX / 1024 / 1024} MB.`, { file });
}

export function readDocument(file: string): ConfigDocument {
  return parseDocumentText(readConfigText(file), file);
}

/** A part of a document, whose places are still those of the whole. */
export function partOf(document: ConfigDocument, at: KeyPath, data: unknown): ConfigDocument {
  return { data, placeOf: (path) => document.placeOf([...at, ...path]) };
}

export function valueAt(data: unknown, path: KeyPath): unknown {
  return path.reduce<unknown>(
    (inner, key) => (isJsonObject(inner) && Object.hasOwn(inner, key) ? inner[String(key)] : undefined),
    data,
  );
}
