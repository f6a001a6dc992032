import { revealHidden } from "@reprise/review";
import { sourceLines } from "@reprise/run";
import { type ReactNode, useMemo } from "react";
import styles from "./code.module.css";
import { type CodeLine, type Language, linesOf, Tokens } from "./tokens.tsx";

interface CodeViewProps {
  readonly code: string;
  readonly label: string;
  readonly language?: Language;
  /** The number of the first line, for an excerpt. */
  readonly firstLine?: number;
  /** The number of a line to mark. */
  readonly marked?: number | undefined;
}

export function codeLinesOf(code: string, language: Language): CodeLine[] {
  return linesOf(revealHidden(sourceLines(code).join("\n")), language);
}

export function NumberedLine({
  number,
  line,
  isMarked,
}: {
  number: number;
  line: CodeLine;
  isMarked?: boolean;
}): ReactNode {
  return (
    <div className={`${styles.code} ${styles.line}`} aria-current={isMarked || undefined}>
      <span className={styles.number}>{number}</span>
      <span>
        <Tokens line={line} />
      </span>
    </div>
  );
}

export function CodeView({
  code,
  label,
  language = "typescript",
  firstLine = 1,
  marked,
}: CodeViewProps): ReactNode {
  const lines = useMemo(() => codeLinesOf(code, language), [code, language]);
  return (
    <div role="group" aria-label={label} tabIndex={0} className={`${styles.code} ${styles.block}`}>
      {lines.map((line, offset) => (
        <NumberedLine
          key={offset}
          number={firstLine + offset}
          line={line}
          isMarked={firstLine + offset === marked}
        />
      ))}
    </div>
  );
}
