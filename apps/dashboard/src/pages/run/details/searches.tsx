import type { RunSearch } from "@reprise/contracts";
import { revealInLine } from "@reprise/review";
import type { ReactNode } from "react";
import { ToolName } from "../../../features/tools/tool-name.tsx";
import { Badge } from "../../../ui/feedback/badge.tsx";
import { formatInstant } from "../../../ui/text/format.ts";
import styles from "./details.module.css";
import { Value } from "./section.tsx";

const TRIGGER_WORDS: Record<RunSearch["trigger"]["kind"], string> = {
  discover: "Discover",
  scope: "Scope",
  request: "Asked for",
  files: "Unhandled files",
  field: "Missing field",
  context: "Context changed",
};

function SearchRecord({ search }: { search: RunSearch }): ReactNode {
  const { index, at, trigger, query, tools, proposal, added } = search;
  const isUnasked = !["discover", "scope", "request"].includes(trigger.kind);
  return (
    <li className={styles.record}>
      <div className="row">
        <Badge tone={isUnasked ? "warning" : undefined}>{TRIGGER_WORDS[trigger.kind]}</Badge>
        <span className="muted">
          Entry {index} · {formatInstant(at)}
        </span>
      </div>
      <strong>{revealInLine(trigger.message)}</strong>
      <p>
        <span className="muted">Searched for</span> {revealInLine(query)}
      </p>
      <div className="row">
        <span className="muted">{tools.length > 0 ? "Found" : "Found no tool"}</span>
        {tools.map((tool) => (
          <ToolName key={tool} id={tool} />
        ))}
      </div>
      {proposal && <blockquote>{proposal.rationale}</blockquote>}
      {proposal && proposal.tasks.length > 0 && <Value label="Proposed tasks" value={proposal.tasks} />}
      {proposal?.missing.map(({ task, argument }) => (
        <p key={`${task} ${argument}`}>
          <span className="muted">To fill in</span> <code>{argument}</code> of <code>{task}</code>
        </p>
      ))}
      {added && (
        <p>
          <span className="muted">Then added</span> {added.join(", ")}
        </p>
      )}
    </li>
  );
}

export function Searches({ searches }: { searches: readonly RunSearch[] }): ReactNode {
  if (searches.length === 0) return null;
  return (
    <div className={styles.value}>
      <h3>Searches and proposals, oldest first</h3>
      <ol className={styles.records} aria-label="Searches and proposals">
        {searches.map((search) => (
          <SearchRecord key={`${search.index} ${search.at} ${search.query}`} search={search} />
        ))}
      </ol>
    </div>
  );
}
