import type { ReviewedCall } from "@reprise/review";
import type { ReactNode } from "react";
import styles from "./calls.module.css";

export interface Selection {
  /** The ids of the calls that the person does not approve. */
  readonly leaveOut: readonly string[];
  readonly onLeaveOut: (ids: readonly string[]) => void;
}

export function IncludeCall({ call, leaveOut, onLeaveOut }: Selection & { call: ReviewedCall }): ReactNode {
  const isIncluded = !leaveOut.includes(call.id);
  return (
    <label className={styles.include}>
      <input
        type="checkbox"
        checked={isIncluded}
        onChange={() =>
          onLeaveOut(isIncluded ? [...leaveOut, call.id] : leaveOut.filter((id) => id !== call.id))
        }
      />
      Include<span className="visually-hidden"> call {call.number}</span>
    </label>
  );
}
