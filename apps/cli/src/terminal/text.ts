// Every piece of text is sanitized in one place, on its way out to the terminal.
import { styleText } from "node:util";
import type { Line } from "@reprise/util/styled-text";

export * from "@reprise/util/styled-text";

const ANSWER_COLUMNS = 4;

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

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

/** Items side by side, on as many lines as it takes for none to be broken. A few columns stay free for an answer. */
export function inRows(items: readonly Line[], columns: number): Line[] {
  const rows: Line[] = [];
  for (const item of items) {
    const longer = [rows.at(-1) ?? "", "  ", item];
    const fits = rows.length > 0 && render(longer, false).length <= columns - ANSWER_COLUMNS;
    if (fits) rows[rows.length - 1] = longer;
    else rows.push(rows.length === 0 ? item : ["  ", item]);
  }
  return rows;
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
