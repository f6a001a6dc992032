// `${...}` as Claude Code, Cursor and VS Code each write it.
import { basename, sep } from "node:path";
import { type Environment, homeOf } from "@reprise/util/config-files";
import { isJsonObject } from "@reprise/util/json";
import { ConfigError, type KeyPath } from "./config-error.ts";
import type { ConfigDocument } from "./document.ts";

export interface VariableScope {
  readonly env: Environment;
  /** The variables that a server's entry sets. `${NAME}` means them first; `${env:NAME}` never does. */
  readonly own?: Environment;
  /** Where relative paths start. */
  readonly folder: string;
  /** The defaults of VS Code's `inputs`, by id. */
  readonly inputs: ReadonlyMap<string, string>;
  /** Whether this process has no use for the value at a path, and so need not be given its variables. */
  readonly isUnused?: (path: KeyPath) => boolean;
}

const VARIABLE = /\$(\$?)\{([^{}]*)\}/g;
/** Passes for an address as well as for a secret, and reaches nothing. */
const WITHHELD = "https://withheld.invalid/";

/** Reprise cannot prompt as VS Code does, so an input comes from this variable. */
function variableOfInput(id: string): string {
  return `REPRISE_INPUT_${id.replace(/[^A-Za-z0-9]/g, "_").toUpperCase()}`;
}

function editorValue(name: string, { env, folder }: VariableScope): string | undefined {
  if (name === "workspaceFolder" || name === "workspaceRoot") return folder;
  if (name === "workspaceFolderBasename") return basename(folder);
  if (name === "userHome") return homeOf(env);
  return name === "pathSeparator" || name === "/" ? sep : undefined;
}

function valueOf(expression: string, scope: VariableScope): { name: string; value: string | undefined } {
  const read = (name: string, env = scope.env): string | undefined =>
    Object.hasOwn(env, name) ? env[name] : undefined;
  if (expression.startsWith("input:")) {
    const id = expression.slice("input:".length);
    const name = variableOfInput(id);
    return { name, value: read(name) ?? scope.inputs.get(id) };
  }
  const [name = "", ...fallback] = expression.replace(/^env:(?!-)/, "").split(":-");
  const own = /^env:(?!-)/.test(expression) ? undefined : read(name, scope.own ?? {});
  const value = editorValue(expression, scope) ?? own ?? read(name);
  return { name, value: fallback.length > 0 && !value ? fallback.join(":-") : value };
}

export function mapTexts(
  value: unknown,
  change: (text: string, path: KeyPath) => unknown,
  path: KeyPath = [],
): unknown {
  if (typeof value === "string") return change(value, path);
  if (Array.isArray(value)) return value.map((item, index) => mapTexts(item, change, [...path, index]));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [key, mapTexts(inner, change, [...path, key])]),
  );
}

/** Replaces the variables in every text of the document. `onValue` hears of each, so that secrets can be hidden. */
export function expandVariables(
  document: ConfigDocument,
  scope: VariableScope,
  onValue: (name: string, value: string) => void = () => {},
): ConfigDocument {
  const expand = (text: string, path: KeyPath): string =>
    text.replace(VARIABLE, (whole, escape: string, expression: string) => {
      if (escape) return whole.slice(1);
      const { name, value } = valueOf(expression, scope);
      if (value === undefined) {
        throw new ConfigError(`The environment variable ${name} is not set.`, document.placeOf(path));
      }
      onValue(name, value);
      return value;
    });
  const isUnset = ([, escape, expression = ""]: RegExpExecArray): boolean =>
    !escape && valueOf(expression, scope).value === undefined;
  const expandOrWithhold = (text: string, path: KeyPath): string =>
    scope.isUnused?.(path) && text.matchAll(VARIABLE).some(isUnset) ? WITHHELD : expand(text, path);
  return { ...document, data: mapTexts(document.data, expandOrWithhold) };
}

/** Rewrites the variables that would mean something else in another file: inputs and, if it moves, the folder. */
export function pinVariables(data: unknown, scope: VariableScope, isMoving: boolean): unknown {
  return mapTexts(data, (text) =>
    text.replace(VARIABLE, (whole, escape: string, expression: string) => {
      if (escape) return whole;
      if (isMoving && expression.startsWith("workspace")) return editorValue(expression, scope) ?? whole;
      if (!expression.startsWith("input:")) return whole;
      const id = expression.slice("input:".length);
      return `\${${[variableOfInput(id), scope.inputs.get(id)].filter((part) => part !== undefined).join(":-")}}`;
    }),
  );
}
