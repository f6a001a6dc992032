// How a placeholder is written in JSON. `key` is made for one preview, so no literal and no tool's result holds it.

export const OPENING = "⟦";
export const CLOSING = "⟧";

/**
 * `value`: the part itself. `text`: the part as a template writes it. `operand`: the part beside a `+`, which may join
 * or add. `computed`: something made from it.
 */
export type PlaceholderForm = "value" | "text" | "operand" | "computed";

/** `path` is the JSON of a list of keys, encoded as for a URL, so that nothing in it needs escaping. */
export function placeholderText(key: string, form: PlaceholderForm, call: string, path: string): string {
  return `${OPENING}${key} ${form} ${call} ${path}${CLOSING}`;
}

/** Its groups are the form, the call and the path. */
export function placeholderPattern(key: string): string {
  return `${OPENING}${key} (value|text|operand|computed) (\\d+) ([^ ${OPENING}${CLOSING}]+)${CLOSING}`;
}
