import type { ReactNode } from "react";
import styles from "./card.module.css";

interface CardProps {
  readonly title?: ReactNode;
  readonly actions?: ReactNode;
  /** The content reaches the card's edges, as a table or a graph should. */
  readonly isFlush?: boolean;
  readonly className?: string;
  readonly children: ReactNode;
}

export function Card({ title, actions, isFlush, className = "", children }: CardProps): ReactNode {
  return (
    <section className={`${styles.card} ${className}`}>
      {(title || actions) && (
        <div className={styles.header}>
          {title && <h2>{title}</h2>}
          {actions}
        </div>
      )}
      {isFlush ? children : <div className={`stack ${styles.body}`}>{children}</div>}
    </section>
  );
}

/** Labelled figures in a row that wraps. Its children are `Fact`s. */
export function Facts({ isInline, children }: { isInline?: boolean; children: ReactNode }): ReactNode {
  return <dl className={`${styles.facts} ${isInline ? styles.inline : ""}`}>{children}</dl>;
}

export function Fact({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}
