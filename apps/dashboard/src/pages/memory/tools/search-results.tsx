import type { Discovery } from "@reprise/contracts";
import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { path } from "../../../api/http.ts";
import { Meter } from "../../../ui/feedback/meter.tsx";
import { Empty, Notice } from "../../../ui/feedback/states.tsx";
import styles from "../memory.module.css";

interface ResultProps {
  readonly score: number;
  readonly reasons: readonly string[];
  readonly warnings?: readonly string[] | undefined;
  /** What was found. */
  readonly children: ReactNode;
}

function Result({ score, reasons, warnings = [], children }: ResultProps): ReactNode {
  return (
    <li className={styles.result}>
      <div>
        {children}
        <strong>
          <span className="visually-hidden">Score </span>
          {score.toFixed(2)}
        </strong>
      </div>
      <Meter share={score} />
      <ul aria-label="Why it ranked">
        {reasons.map((reason) => (
          <li key={reason}>{reason}</li>
        ))}
      </ul>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
    </li>
  );
}

export function SearchResults({
  results,
  onSelect,
}: {
  results: Discovery;
  onSelect: (id: string) => void;
}): ReactNode {
  const { tools, capabilities, mode, notice } = results;
  if (tools.length + capabilities.length === 0) {
    return (
      <Empty icon={SearchX} title="Nothing is close">
        Try other words. {notice}
      </Empty>
    );
  }
  return (
    <>
      {capabilities.length > 0 && (
        <>
          <h2 className={styles.caption}>Capabilities</h2>
          <ol className="stack">
            {capabilities.map(({ name, score, reasons }) => (
              <Result key={name} score={score} reasons={Array.isArray(reasons) ? reasons : []}>
                <Link to={path`/memory/capabilities/${name}`}>{name}</Link>
              </Result>
            ))}
          </ol>
        </>
      )}
      <h2 className={styles.caption}>Tools, by {mode === "semantic" ? "meaning and words" : "words"}</h2>
      <ol className="stack">
        {tools.map(({ id, score, reasons, warnings }) => (
          <Result key={id} score={score} reasons={reasons} warnings={warnings}>
            <button type="button" onClick={() => onSelect(id)}>
              {id}
            </button>
          </Result>
        ))}
      </ol>
      {notice && <Notice>{notice}</Notice>}
    </>
  );
}
