import type { EarlierWrite } from "@reprise/contracts";
import type { ReactNode } from "react";
import { JsonView } from "../../ui/code/json-view.tsx";
import { RunLink } from "../runs/run-link.tsx";
import { ToolName } from "../tools/tool-name.tsx";
import styles from "./calls.module.css";

/** The writes that a decision's calls would repeat. */
export function EarlierWrites({ writes }: { writes: readonly EarlierWrite[] }): ReactNode {
  return writes.map(({ run, call, tool, args, result }) => (
    <div key={`${run} ${call}`} className={styles.call}>
      <p className={styles.caption}>
        <ToolName id={tool} /> <span className="muted">was sent by</span> <RunLink id={run} />
        {result === undefined && <span className="muted">, and nobody knows whether it happened</span>}
      </p>
      <div className={styles.panes}>
        <JsonView value={args} label={`Earlier arguments of ${tool}`} />
        {result !== undefined && <JsonView value={result} label={`Earlier result of ${tool}`} />}
      </div>
    </div>
  ));
}
