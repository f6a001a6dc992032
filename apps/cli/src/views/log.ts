import { dim, indent, type Line, linesOf, red, yellow } from "../terminal/text.ts";

export interface LogRecord {
  readonly level: string;
  readonly msg?: string;
  /** As pino writes an error, or whatever else was thrown. */
  readonly err?: { readonly message?: string; readonly stack?: string } | null;
  readonly [field: string]: unknown;
}

const LABELS: Partial<Record<string, Line>> = {
  warn: yellow("warning: "),
  error: red("error: "),
  fatal: red("error: "),
};

function plain(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value);
  return Array.isArray(value) ? value.map(plain).join(", ") : `(${fieldsOf(value)})`;
}

function fieldsOf(record: object): string {
  return Object.entries(record)
    .map(([name, value]) => `${name}: ${plain(value)}`)
    .join("; ");
}

/** The message, then what it is about, and below them the cause. */
export function logLines({ level, msg = "", err, ...fields }: LogRecord, showsStacks: boolean): Line[] {
  const [first = "", ...rest] = linesOf(msg);
  const about = Object.keys(fields).length > 0 ? dim(` ${plain(fields)}`) : "";
  const cause = (showsStacks && err?.stack) || (err?.message ?? plain(err ?? ""));
  return [
    [LABELS[level] ?? "", first, about],
    ...indent([...rest, ...(cause === "" || cause === msg ? [] : linesOf(cause))]),
  ];
}
