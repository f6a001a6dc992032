import { type ReactNode, useState } from "react";
import { Button } from "../../../ui/controls/button.tsx";
import { formatCount } from "../../../ui/text/format.ts";
import styles from "../memory.module.css";
import type { PlacedNode } from "./graph-layout.ts";
import { colorOf } from "./tool-graph.tsx";

const SHOWN_AT_FIRST = 25;

interface ToolRowProps {
  readonly node: PlacedNode;
  readonly onSelect: (id: string) => void;
  /** A note at the end of the row. */
  readonly children: ReactNode;
}

export function ToolRow({ node, onSelect, children }: ToolRowProps): ReactNode {
  return (
    <li>
      <button type="button" className={styles.toolRow} onClick={() => onSelect(node.id)}>
        <span className={styles.dot} style={{ background: colorOf(node) }} />
        <code className="truncate">{node.id}</code>
        <span className="muted">{children}</span>
      </button>
    </li>
  );
}

/** All that the graph shows, for a keyboard or a screen reader too. */
export function RankedTools({
  nodes,
  onSelect,
}: {
  nodes: readonly PlacedNode[];
  onSelect: (id: string) => void;
}): ReactNode {
  const [isWhole, setWhole] = useState(false);
  if (nodes.length === 0)
    return <p className="muted">Search as an agent would, and see why each tool ranks.</p>;
  const shown = isWhole ? nodes : nodes.slice(0, SHOWN_AT_FIRST);
  return (
    <>
      <h2 className={styles.caption}>By PageRank</h2>
      <ol className={styles.rows}>
        {shown.map((node) => (
          <ToolRow key={node.id} node={node} onSelect={onSelect}>
            {formatCount(node.uses, "run")}
          </ToolRow>
        ))}
      </ol>
      {shown.length < nodes.length && <Button onClick={() => setWhole(true)}>Show all {nodes.length}</Button>}
    </>
  );
}
