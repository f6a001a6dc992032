import type { ReactNode } from "react";
import { parse, type ParsedLine } from "sugar-high/core";
import * as json from "sugar-high/lang/json";
import * as typescript from "sugar-high/lang/typescript";
import styles from "./code.module.css";

/** Longer text is shown without colours, which would take too long to find and to draw. */
const HIGHLIGHTED_CHARS_MAX = 100_000;

const LANGUAGES = { json, typescript };
export type Language = keyof typeof LANGUAGES;
export type CodeLine = ParsedLine["tokens"];

export function linesOf(code: string, language: Language): CodeLine[] {
  if (code.length > HIGHLIGHTED_CHARS_MAX) return code.split("\n").map((value) => [{ type: "space", value }]);
  return parse(code, LANGUAGES[language]).lines.map((line) => line.tokens);
}

/** One line of code, as text nodes and never as markup. */
export function Tokens({ line }: { line: CodeLine }): ReactNode {
  return line.map(({ type, value }, index) =>
    styles[type] ? (
      <span key={index} className={styles[type]}>
        {value}
      </span>
    ) : (
      value
    ),
  );
}
