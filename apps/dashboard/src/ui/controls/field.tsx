import type { ReactNode } from "react";
import styles from "./field.module.css";

interface FieldProps {
  readonly label: ReactNode;
  readonly hint?: ReactNode;
  readonly error?: string | undefined;
  /** One input, select or textarea. */
  readonly children: ReactNode;
}

export function Field({ label, hint, error, children }: FieldProps): ReactNode {
  return (
    <div className={styles.field}>
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <p className="muted">{hint}</p>}
      {error && <p role="alert">{error}</p>}
    </div>
  );
}
