import { nearestNames } from "@reprise/util/tool-names";

const NAMES_SHOWN_MAX = 20;
const NAME_CHARS_MAX = 80;

const cut = (name: string): string => name.slice(0, NAME_CHARS_MAX).toWellFormed();

export const quoted = (name: string): string => JSON.stringify(cut(name));

/** Those nearest to `wanted` come first. */
export function listOf(names: readonly string[], wanted = ""): string {
  const nearest = names.length > NAMES_SHOWN_MAX ? nearestNames(cut(wanted), names) : [];
  const shown = [...new Set([...nearest, ...names])].slice(0, NAMES_SHOWN_MAX);
  const more = names.length > shown.length ? ` and ${names.length - shown.length} more` : "";
  return shown.map(cut).join(", ") + more;
}

export function fieldsSentence(fields: readonly string[], wanted: string): string {
  return fields.length > 0 ? `Its fields are: ${listOf(fields, wanted)}.` : "It has no fields.";
}

/** Such as `rows[0].name in the result of shop:orders`. */
export function partOf(whole: string, path: readonly string[]): string {
  if (path.length === 0) return whole;
  const steps = path.map((key) => (/^\d+$/.test(key) ? `[${key}]` : `.${cut(key)}`));
  return `${steps.join("").replace(/^\./, "")} in ${whole}`;
}

export const withArticle = (type: string): string => `${/^[aeiou]/.test(type) ? "an" : "a"} ${type}`;

export const sentence = (text: string): string => text.replace(/^the /, "The ");
