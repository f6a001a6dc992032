import type { ChangedRead } from "@reprise/contracts";
import type { ReactNode } from "react";
import code from "../../ui/code/code.module.css";
import { revealHidden } from "../../ui/text/reveal-hidden.ts";
import { ToolName } from "../tools/tool-name.tsx";
import styles from "./decision.module.css";

const TONES: Readonly<Record<string, string>> = { "+": "success", "-": "danger" };

/** What has changed since the program read it, as a diff. */
export function ChangedReadView({ change: { tool, args, diff } }: { change: ChangedRead }): ReactNode {
  return (
    <div className={styles.call}>
      <p className={styles.caption}>
        <ToolName id={tool} /> <code>{revealHidden(JSON.stringify(args))}</code>{" "}
        <span className="muted">has changed</span>
      </p>
      <div
        role="group"
        aria-label={`Change in ${tool}`}
        tabIndex={0}
        className={`${code.code} ${code.block}`}
      >
        {diff.split("\n").map((line, index) => (
          <div key={index} className={styles.diffLine} data-tone={TONES[line.charAt(0)]}>
            {revealHidden(line)}
          </div>
        ))}
      </div>
    </div>
  );
}
