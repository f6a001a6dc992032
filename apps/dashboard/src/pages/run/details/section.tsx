import type { CallOutcome } from "@reprise/contracts";
import type { ReactNode } from "react";
import { JsonView } from "../../../ui/code/json-view.tsx";
import { Notice } from "../../../ui/feedback/states.tsx";
import styles from "./details.module.css";

/** The scrolling body of a tab. */
export function TabBody({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className={`stack ${styles.sheet}`} tabIndex={0}>
      {children}
    </div>
  );
}

export function Value({ label, value }: { label: string; value: unknown }): ReactNode {
  return (
    <div className={styles.value}>
      <h3>{label}</h3>
      <JsonView value={value} label={label} />
    </div>
  );
}

export function Outcome({ outcome }: { outcome: CallOutcome }): ReactNode {
  if (outcome.kind === "value") return <Value label="Result" value={outcome.value} />;
  const { name, message, details } = outcome.error;
  return (
    <>
      <Notice tone="danger">
        <strong>{name}:</strong> {message}
      </Notice>
      {details !== undefined && <Value label="Details of the error" value={details} />}
    </>
  );
}
