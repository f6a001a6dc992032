import type { ReactNode } from "react";
import styles from "./page.module.css";

interface PageProps {
  readonly title: string;
  readonly description?: ReactNode;
  readonly actions?: ReactNode;
  readonly width?: "narrow" | "normal" | "full";
  readonly children: ReactNode;
}

export function Page({ title, description, actions, width = "normal", children }: PageProps): ReactNode {
  return (
    <div className={styles.page} data-width={width}>
      <title>{`${title} · Reprise`}</title>
      <div className={styles.header}>
        <div className={styles.heading}>
          <h1>{title}</h1>
          {description && <div className="muted">{description}</div>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}
