import { revealHidden } from "@reprise/review";
import { type ReactNode, useMemo, useState } from "react";
import { Button, CopyButton } from "../controls/button.tsx";
import { formatCount } from "../text/format.ts";
import styles from "./code.module.css";
import { linesOf, Tokens } from "./tokens.tsx";

const CHARS_AT_FIRST = 10_000;

/** A value as indented JSON. A long one is cut, and says so, until the reader asks for the rest. */
export function JsonView({ value, label }: { value: unknown; label: string }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const text = useMemo(() => revealHidden(JSON.stringify(value ?? null, null, 2)), [value]);
  const shown = isWhole ? text : text.slice(0, CHARS_AT_FIRST);
  const lines = useMemo(() => linesOf(shown, "json"), [shown]);
  return (
    <div className={styles.value}>
      <div
        role="group"
        aria-label={label}
        tabIndex={0}
        className={`${styles.code} ${styles.block} ${styles.json}`}
      >
        {lines.map((line, index) => (
          <div key={index}>
            <Tokens line={line} />
          </div>
        ))}
      </div>
      <span className={styles.copy}>
        <CopyButton text={text} label={`Copy: ${label}`} />
      </span>
      {shown.length < text.length && (
        <Button variant="ghost" onClick={() => setWhole(true)}>
          Show {formatCount(text.length - shown.length, "more character")}
        </Button>
      )}
    </div>
  );
}
