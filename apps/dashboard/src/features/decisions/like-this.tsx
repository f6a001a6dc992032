import type { DrawnRule } from "@reprise/contracts";
import type { ReactNode } from "react";
import styles from "./like-this.module.css";

/** The rules that "allow calls like this" would save. */
export function LikeThis({ rules }: { rules: readonly DrawnRule[] }): ReactNode {
  return (
    <ul className={styles.rules} aria-label="The rules to save">
      {rules.map(({ tool, when }) => (
        <li key={`${tool} ${when}`}>
          Allow <code>{tool}</code> when <code>{when}</code>
        </li>
      ))}
    </ul>
  );
}
