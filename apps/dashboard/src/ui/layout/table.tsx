import type { ReactNode } from "react";
import styles from "./table.module.css";

/** Its children are a `thead` and a `tbody`. A cell with `data-wide` is left out on a phone; one with `data-number` is set right. */
export function Table({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className={styles.scroller} role="group" aria-label={label} tabIndex={0}>
      <table className={styles.table}>{children}</table>
    </div>
  );
}
