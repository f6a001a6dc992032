// The layout of a text: its labels and punctuation, with a placeholder for everything else.
import { isFieldWord, isKnownName } from "./keys.ts";
import { ELLIPSIS, TEXT_CHARS_MAX } from "./sample.ts";

const LAYOUT_CHARS_MAX = 240;
export const TEXT = "<text>";

const ROW = /\{[^{}]*\}|\([^()]*\)/g;
const ROWS = new RegExp(`(?:${ROW.source})(?:, (?:${ROW.source}))+`, "g");
const LABEL = /^(\s*)([A-Za-z][\w -]{0,39}):(?=\s|$)/;
/** Whatever no other group matches is a `word`, so no character gets through unless a group lets it. */
const TOKEN = new RegExp(
  [
    /(?<quoted>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?<colon>:)?/,
    /(?<date>\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z| ?[+-]\d\d:?\d\d)?)?)/,
    /(?<longDate>\w{3} \w{3} \d\d \d{4} [\d:]{8} GMT[+-]\d{4}(?: \([^()]*\))?)/,
    /(?<tag>^\[[A-Z]+\]|[A-Za-z_]+=)/,
    /(?<mark>[[\]{}()<>,:;|=\t\r]|^[-+*#@]{1,3}(?!\d))/,
    /(?<spaces> +)/,
    /(?<word>(?:[^[\]{}()<>,:;|=\t\r ]|:(?=\/\/))+)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

function maskWord(word: string): string {
  if (/^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/.test(word)) return "<number>";
  if (/^[0-9a-f]{7,}$/.test(word)) return "<hex>";
  if (word === "True" || word === "False") return "<True|False>";
  if (word === "true" || word === "false") return "<true|false>";
  return word === "None" || word === "null" ? word : TEXT;
}

function maskToken({
  quoted,
  colon,
  date,
  longDate,
  tag,
  mark,
  spaces,
  word,
}: Record<string, string | undefined>): string {
  if (quoted) {
    const isLabel = colon && isKnownName(quoted.slice(1, -1), isFieldWord);
    return (isLabel ? quoted : `${quoted[0]}${TEXT}${quoted[0]}`) + (colon ?? "");
  }
  if (date) return date.replace(/\d/g, "9");
  if (longDate) return "<date>";
  if (tag) return tag.replace(/\w+/, (name) => (isKnownName(name, isFieldWord) ? name : TEXT));
  if (spaces) return spaces.length > 1 ? "<spaces>" : " ";
  return mark ?? maskWord(word ?? "");
}

/** Rows that are laid out like an earlier one, as in `[{…}, {…}]`, become one ellipsis. */
function withoutRepeatedRows(layout: string): string {
  return layout.replace(ROWS, (list) => {
    const rows = list.match(ROW) ?? [];
    const kinds = new Set(rows);
    return [...kinds, ...(kinds.size < rows.length ? [ELLIPSIS] : [])].join(", ");
  });
}

function mask(text: string): string {
  const tokens = Array.from(text.matchAll(TOKEN), ({ groups = {} }) => maskToken(groups));
  return withoutRepeatedRows(tokens.join("").replace(/<text>( <text>)+/g, TEXT)).replace(
    /(?<=^|[ [(])('?<\w+>'?)(, \1){2,}/g,
    `$1, ${ELLIPSIS}`,
  );
}

interface Line {
  /** With its indent and colon. Empty if the line has none. */
  readonly label: string;
  readonly rest: string;
}

function maskLine(line: string): Line {
  const [whole = "", indent = "", name = ""] = LABEL.exec(line) ?? [];
  if (!isKnownName(name, isFieldWord)) return { label: "", rest: mask(line) };
  return { label: `${mask(indent)}${name}:`, rest: mask(line.slice(whole.length)) };
}

/** What follows a label is free text if it is laid out now one way and now another. */
function generalize(lines: readonly Line[]): string[] {
  const byLabel = Map.groupBy(lines, ({ label }) => label);
  const varying = new Set(
    [...byLabel].flatMap(([label, same]) => (same.some(({ rest }) => rest !== same[0]?.rest) ? [label] : [])),
  );
  return lines.map(({ label, rest }) => (label && varying.has(label) ? `${label} ${TEXT}` : label + rest));
}

/** Each kind of line is shown once, and an ellipsis stands for those that repeat. */
function withoutRepeats(lines: readonly string[]): string[] {
  const seen = new Set<string>();
  const kept: string[] = [];
  for (const line of lines) {
    const isNew = line !== "" && !seen.has(line);
    if (isNew || kept.at(-1) !== ELLIPSIS) kept.push(isNew || line === "" ? line : ELLIPSIS);
    seen.add(line);
  }
  return kept;
}

/** A sample's last line or list item may have been cut in two. */
function wholePartOf(sample: string): string {
  const end = Math.max(sample.lastIndexOf("\n"), sample.lastIndexOf("}, ") + 1);
  return end > 0 ? sample.slice(0, end) : sample;
}

export function layoutOf(sample: string): string {
  // A diff's hunks are a file's contents, whose labels and punctuation are data too.
  const hunk = /^@@+ -\d/m.exec(sample);
  if (hunk) return `${layoutOf(sample.slice(0, hunk.index))}@@ ${ELLIPSIS}`;
  const isCut = sample.length > TEXT_CHARS_MAX;
  const lines = (isCut ? wholePartOf(sample) : sample).split("\n").map(maskLine);
  const layout = withoutRepeats(generalize(lines)).join("\n");
  const isWhole = layout.length <= LAYOUT_CHARS_MAX && (!isCut || layout.endsWith(ELLIPSIS));
  return isWhole ? layout : layout.slice(0, LAYOUT_CHARS_MAX) + ELLIPSIS;
}
