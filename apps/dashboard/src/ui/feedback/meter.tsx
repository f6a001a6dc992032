import type { ReactNode } from "react";
import styles from "./meter.module.css";
import type { Tone } from "./tone.ts";

/** A bar beside a figure that says the same, so it is hidden from screen readers. */
export function Meter({ share, tone = "accent" }: { share: number; tone?: Tone }): ReactNode {
  return (
    <span className={styles.meter} data-tone={tone} aria-hidden>
      <span style={{ width: `${Math.min(1, share) * 100}%` }} />
    </span>
  );
}
