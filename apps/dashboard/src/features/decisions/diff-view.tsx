import type { DiffLine } from "@reprise/review";
import type { ReactNode } from "react";
import code from "../../ui/code/code.module.css";
import styles from "./calls.module.css";

const LOOKS: Readonly<Record<DiffLine["kind"], { sign?: string; tone?: string }>> = {
  same: {},
  removed: { sign: "-", tone: "danger" },
  added: { sign: "+", tone: "success" },
  gap: {},
  cut: { tone: "warning" },
};

export function DiffView({ lines, label }: { lines: readonly DiffLine[]; label: string }): ReactNode {
  return (
    <div role="group" aria-label={label} className={`${code.code} ${styles.diff}`}>
      {lines.map(({ kind, parts }, index) => (
        <div key={index} data-tone={LOOKS[kind].tone}>
          <span>{LOOKS[kind].sign}</span>
          <span>
            {parts.map(({ text, isChanged }, place) => (isChanged ? <mark key={place}>{text}</mark> : text))}
          </span>
        </div>
      ))}
    </div>
  );
}
