// Codex keeps its servers in TOML.
import { isJsonObject, type Json } from "@reprise/util/json";
import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { ConfigError, type ConfigLocation, type KeyPath } from "./config-error.ts";
import { type Range, withoutRanges } from "./splice.ts";

interface Statement {
  readonly path: KeyPath;
  readonly range: Range;
  readonly line: number;
}

/** Every table's header and every `key = value`, with its whole path. */
function statementsOf(text: string, { body: [{ body }] }: AST.TOMLProgram): Statement[] {
  const pair = (table: KeyPath, { key, range, loc }: AST.TOMLKeyValue): Statement => ({
    path: [...table, ...getStaticTOMLValue(key)],
    range,
    line: loc.start.line,
  });
  return body.flatMap((node) => {
    if (node.type === "TOMLKeyValue") return pair([], node);
    const range: Range = [
      node.range[0],
      text.indexOf("]", node.key.range[1]) + (node.kind === "array" ? 2 : 1),
    ];
    const header = { path: node.resolvedKey, range, line: node.loc.start.line };
    return [header, ...node.body.map((inner) => pair(node.resolvedKey, inner))];
  });
}

const startsWith = (path: KeyPath, start: KeyPath): boolean =>
  start.every((key, index) => path[index] === key);

export function isTomlFile(file: string): boolean {
  return /\.toml$/i.test(file);
}

export function parseToml(
  text: string,
  file: string,
): { data: unknown; placeOf(path: KeyPath): ConfigLocation } {
  try {
    const program = parseTOML(text);
    const statements = statementsOf(text, program);
    return {
      data: getStaticTOMLValue(program),
      placeOf: (path) => ({
        file,
        path,
        line: statements.findLast((one) => startsWith(path, one.path))?.line ?? 1,
      }),
    };
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    throw new ConfigError(`This is not valid TOML: ${error.message}.`, { file, line: error.lineNumber });
  }
}

const keyText = (key: string): string => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key));

function pairsText(table: object): string[] {
  return Object.entries(table).map(([key, value]: [string, Json]) => `${keyText(key)} = ${valueText(value)}`);
}

function valueText(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(valueText).join(", ")}]`;
  return isJsonObject(value) ? `{ ${pairsText(value).join(", ")} }` : JSON.stringify(value);
}

/** Removes the table at `path`, and writes `table` at the end if it is given. Every comment stays. */
export function editToml(
  text: string,
  file: string,
  path: readonly string[],
  table: Json | undefined,
): string {
  const statements = statementsOf(text, parseTOML(text));
  const inline = statements.find(
    (one) => one.path.length < path.length && startsWith(path, one.path) && text[one.range[0]] !== "[",
  );
  if (inline)
    throw new ConfigError("An inline table cannot be edited. Write it as [tables].", { file, ...inline });
  const rest = withoutRanges(
    text,
    statements.filter((one) => startsWith(one.path, path)).map(({ range }) => range),
  );
  if (!isJsonObject(table)) return rest;
  return `${rest.trimEnd()}\n\n[${path.map(keyText).join(".")}]\n${pairsText(table).join("\n")}\n`.trimStart();
}
