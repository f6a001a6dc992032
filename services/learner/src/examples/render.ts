// Writes an outline as code for one asker. What the asker may not see is read from `args`, which the code insists on.
import { type ProgramExample, typeOfValue } from "@reprise/contracts";
import { withGuard } from "../programs/guard.ts";
import type { Piece } from "../programs/outline.ts";
import { isCommonVariable } from "../text/common-words.ts";
import type { Disclosure, Span } from "./disclosure.ts";

const CODE_CHARS_MAX = 2000;
/** With more to fill in, it is sooner written afresh. */
const ARGS_MAX = 8;
/** What is left of a text with more gaps would only hint at what it said. */
const GAPS_MAX = 3;
const NAME_CHARS_MAX = 100;

const COLUMN = /(\w+)\s*(?:[<>=!]+|\s(?:not )?(?:i?like|in)|(?<=limit|offset))[\s('%]*$/i;
const TABLE = /\b(from|join|into|update|table|exists)\s+$/i;

type Of<Kind> = Extract<Piece, { kind: Kind }>;

const inTemplate = (text: string): string =>
  JSON.stringify(text)
    .slice(1, -1)
    .replace(/\\(.)/g, (escape, next) => (next === '"' ? next : escape))
    .replace(/`|\$(?=\{)/g, "\\$&");

class Writer {
  code = "";
  /** By what each stands for. One that has no type need not be given. */
  readonly args = new Map<string, { name: string; type: string | undefined }>();
  readonly #variables = new Map<string, string>();
  readonly #disclosure: Disclosure;

  constructor(disclosure: Disclosure, pieces: readonly Piece[]) {
    this.#disclosure = disclosure;
    // The program's own parameters keep their names.
    for (const piece of pieces)
      if (typeof piece !== "string" && piece.kind === "parameter") this.#write(piece);
    for (const piece of pieces) this.#append(piece);
  }

  #append(piece: Piece): void {
    let text = typeof piece === "string" ? piece : this.#write(piece);
    if (typeof piece !== "string") {
      if (piece.kind === "key" && piece.place === "dot" && text !== piece.source)
        this.code = this.code.replace(/(?<!\?)\.\s*$/, "");
      if (piece.kind === "variable" && piece.isShorthand)
        text = /[\w$]*$/.exec(this.code.slice(-NAME_CHARS_MAX))?.[0] === text ? "" : `: ${text}`;
      // `return"x"` needs a space once its quote is gone.
      if (text.startsWith("args.") && /\w$/.test(this.code)) text = ` ${text}`;
    }
    this.code += text;
  }

  #write(piece: Exclude<Piece, string>): string {
    const disclosure = this.#disclosure;
    switch (piece.kind) {
      case "variable":
        return this.#variable(piece.name);
      case "parameter":
        return this.#argument(["parameter", piece.name], piece.name, piece.type);
      case "secret":
        return this.#read(this.code.length, piece.name, piece.type);
      case "key": {
        if (disclosure.allowsKey(piece.text)) return piece.source;
        const key = this.#read(piece.text, "key", "string");
        return piece.place === "brackets" ? key : `[${key}]`;
      }
      case "value": {
        const { name, value, source } = piece;
        return disclosure.allowsValue(name, value)
          ? source
          : this.#read(typeof value === "string" ? value : [name, value], name, typeOfValue(value));
      }
      case "number":
        return disclosure.allowsNumber(piece.source)
          ? piece.source
          : this.#read([piece.source], "number", "number");
      case "regex": {
        const { pattern, flags } = piece;
        return disclosure.allowsRegex(pattern)
          ? `/${pattern}/${flags}`
          : `new RegExp(${this.#read(pattern, "pattern", "string")}${flags && `, "${flags}"`})`;
      }
      case "text":
        return this.#text(piece);
    }
  }

  #text({ name, text, role, source }: Of<"text">): string {
    const spans = this.#disclosure.privateSpans(text, role);
    if (spans.length === 0) return source ?? inTemplate(text);
    if (role === "message") return source ? '"…"' : "…";
    if (role !== "query" || spans.length > GAPS_MAX) {
      if (source) return this.#read(text, name || "text", "string");
      // The separators at the ends of a template's part show how it is joined to its neighbours.
      const [, before = "", middle = "", after = ""] = /^([\s/'"]*)([^]*?)([\s/'"]*)$/.exec(text) ?? [];
      return `${inTemplate(before)}\${${this.#read(middle, "text", "string")}}${inTemplate(after)}`;
    }
    const parts = spans.map(
      (span, i) =>
        `${inTemplate(text.slice(spans[i - 1]?.end ?? 0, span.start))}\${${this.#gap(text, span)}}`,
    );
    const template = parts.join("") + inTemplate(text.slice(spans.at(-1)?.end));
    return source ? `\`${template}\`` : template;
  }

  /** A value in a query is named after its column, and stays one value whatever it is filled in with. */
  #gap(query: string, { start, end, isQuoted }: Span): string {
    const value = query.slice(start, end);
    const before = query.slice(Math.max(0, start - NAME_CHARS_MAX), start);
    const [, name = "text"] = COLUMN.exec(before) ?? [];
    if (isQuoted) return `${this.#read(value, name, "string")}.replaceAll("'", "''")`;
    if (/^-?\d+(\.\d+)?$/.test(value)) return this.#read([value], name, "number");
    return this.#read(value, TABLE.test(before) ? "table" : "text", "string");
  }

  #variable(name: string): string {
    if (isCommonVariable(name) || (/^[\p{L}_$-]+$/u.test(name) && this.#disclosure.allowsName(name)))
      return name;
    if (!this.#variables.has(name)) this.#variables.set(name, `v${this.#variables.size + 1}`);
    return this.#variables.get(name)!;
  }

  #read(standsFor: unknown, name: string, type: string): string {
    return `args.${this.#argument(standsFor, name, type)}`;
  }

  #argument(standsFor: unknown, wanted: string, type: string | undefined): string {
    const key = JSON.stringify(standsFor);
    const known = this.args.get(key);
    if (known) return known.name;
    const isFit = /^[A-Za-z_]\w*$/.test(wanted) && !(wanted in {}) && this.#disclosure.allowsName(wanted);
    const stem = isFit ? wanted : "value";
    const taken = new Set(this.args.values().map(({ name }) => name));
    let name = stem;
    for (let n = 2; taken.has(name); n++) name = `${stem}${n}`;
    this.args.set(key, { name, type });
    return name;
  }
}

/** Nothing if it would be too long to help. */
export function render(
  pieces: readonly Piece[],
  disclosure: Disclosure,
): Pick<ProgramExample, "code" | "args"> | undefined {
  const written = new Writer(disclosure, pieces);
  const args = [...written.args.values()].flatMap(({ name, type }) => (type ? [{ name, type }] : []));
  const code = withGuard(written.code.trim(), args);
  return code.length <= CODE_CHARS_MAX && args.length <= ARGS_MAX ? { code, args } : undefined;
}
