// Programs and servers choose much of what a person reads. Style therefore travels beside the text, never inside it.

type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan" | "inverse";

interface Span {
  readonly style: Style | Style[];
  readonly text: string;
}

/** One line of output. A line break inside it is shown, not obeyed: `linesOf` splits text that has several. */
export type Line = string | Span | readonly Line[];

const styled = (style: Span["style"]) => (text: string) => ({ style, text }) satisfies Span;
export const bold = styled("bold");
export const dim = styled("dim");
export const red = styled("red");
export const green = styled("green");
export const yellow = styled("yellow");
export const cyan = styled("cyan");
export const onRed = styled(["red", "inverse"]);
export const onGreen = styled(["green", "inverse"]);

export function withoutStyles(line: Line): string {
  if (typeof line === "string") return line;
  return "style" in line ? line.text : line.map(withoutStyles).join("");
}

export function linesOf(text: string): string[] {
  return text.split(/\r?\n/);
}

export function indent(lines: readonly Line[], by = "  "): Line[] {
  return lines.map((line) => [by, line]);
}

/** The bar keeps a text of many lines from passing for Reprise's own words. */
export function quoted(text: string): Line[] {
  return linesOf(text).map((line) => [dim("│ "), line]);
}

/** On one line, and no longer than `length` characters. */
export function clip(text: string, length: number): string {
  const flat = text.replace(/\s*\n\s*/g, " ");
  return flat.length <= length ? flat : `${flat.slice(0, length - 1).toWellFormed()}…`;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}
