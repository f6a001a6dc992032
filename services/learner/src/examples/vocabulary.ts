import type { CatalogueTool } from "@reprise/contracts";
import type { Json } from "@reprise/util/json";
import { wordsIn } from "../text/common-words.ts";
import { partsOf } from "../text/values.ts";

const DEFINITION_CHARS_MAX = 20_000;

/** A run of characters that stands for one thing: a word, a number, a path or an address. */
export const CHUNK = /[^\s"'`,;=<>()[\]{}|]+/gu;
const CORE = /[\p{L}\p{M}\p{N}\p{So}](?:.*[\p{L}\p{M}\p{N}\p{So}])?/u;

/** What anyone who may see these tools knows already. */
export interface ToolVocabulary {
  readonly words: ReadonlySet<string>;
  /** The values that their schemas offer, in an enum or quoted in a description. */
  readonly choices: ReadonlySet<Json>;
}

export function vocabularyOf(
  tools: readonly CatalogueTool[],
  observed: readonly Json[] = [],
): ToolVocabulary {
  const schemas = tools.flatMap(({ inputSchema, outputSchema = {} }) => [inputSchema, outputSchema]);
  const texts = [
    ...tools.map(({ id, description }) => `${id} ${description}`),
    ...[...schemas, ...observed].map((each) => JSON.stringify(each).replaceAll(/\\+n/g, " ")),
  ];
  const offered = schemas.flatMap(partsOf).flatMap(({ key, value }): Json[] => {
    if (key === "enum" || key === "const") return [value];
    return key === "description" && typeof value === "string"
      ? (value.slice(0, DEFINITION_CHARS_MAX).match(/(?<=['"`])[a-z_]+(?=['"`])/g) ?? [])
      : [];
  });
  return {
    words: new Set(texts.flatMap((text) => wordsIn(text.slice(0, DEFINITION_CHARS_MAX)))),
    choices: new Set(offered),
  };
}

/** Without the punctuation around it, in lower case. */
export function coreOf(chunk: string): string {
  return CORE.exec(chunk)?.[0].toLowerCase() ?? "";
}

export const coresOf = (text: string): string[] => (text.match(CHUNK) ?? []).map(coreOf).filter(Boolean);
