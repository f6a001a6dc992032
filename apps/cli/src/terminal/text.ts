// Programs and servers choose much of what is printed. Style therefore travels beside the text, never inside it,
// and every piece of text is sanitized in one place, on its way out.
import { styleText } from "node:util";

type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

interface Span {
  readonly style: Style;
  readonly text: string;
}

/** One line of output. A line break inside it is shown, not obeyed: `linesOf` splits text that has several. */
export type Line = string | Span | readonly Line[];

const styled = (style: Style) => (text: string) => ({ style, text }) satisfies Span;
export const bold = styled("bold");
export const dim = styled("dim");
export const red = styled("red");
export const green = styled("green");
export const yellow = styled("yellow");
export const cyan = styled("cyan");

/** Control characters but the tab, line separators, and the marks that reorder or hide text. */
const UNSAFE = /(?!\t)[\p{Cc}\p{Bidi_Control}\u2028\u2029\u200b\u2060\ufeff\u{e0000}-\u{e007f}]/gu;

function escaped(character: string): string {
  return character
    .split("")
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("");
}

export function sanitize(text: string): string {
  return text.replace(UNSAFE, escaped);
}

/** Indented JSON that parses to the same value, and that a terminal will only display. */
export function sanitizedJson(value: unknown): string {
  return (JSON.stringify(value, null, 2) ?? "null").split("\n").map(sanitize).join("\n");
}

export function render(line: Line, color: boolean): string {
  if (typeof line === "string") return sanitize(line);
  if (!("style" in line)) return line.map((part) => render(part, color)).join("");
  return color ? styleText(line.style, sanitize(line.text), { validateStream: false }) : sanitize(line.text);
}

export function linesOf(text: string): string[] {
  return text.split(/\r?\n/);
}

export function indent(lines: readonly Line[], by = "  "): Line[] {
  return lines.map((line) => [by, line]);
}

/** On one line, and no longer than `length` characters. */
export function clip(text: string, length: number): string {
  const flat = text.replace(/\s*\n\s*/g, " ");
  return flat.length <= length ? flat : `${flat.slice(0, length - 1).toWellFormed()}…`;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

/** Rows with their columns aligned. */
export function table(rows: readonly (readonly Line[])[]): Line[] {
  const widthOf = (cell: Line) => render(cell, false).length;
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, widthOf(cell))));
  }
  return rows.map((row) => {
    const last = row.findLastIndex((cell) => widthOf(cell) > 0);
    const padded = (cell: Line, column: number) => [
      cell,
      " ".repeat((widths[column] ?? 0) - widthOf(cell) + 2),
    ];
    return [row.slice(0, Math.max(last, 0)).map(padded), row[last] ?? ""];
  });
}
