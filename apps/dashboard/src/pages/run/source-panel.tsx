import { type ReactNode, useMemo } from "react";
import type { Highlight, Selection } from "../../features/plan/selection.ts";
import { codeLinesOf, NumberedLine } from "../../ui/code/code-view.tsx";
import { CopyButton } from "../../ui/controls/button.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { VirtualList } from "../../ui/layout/virtual-list.tsx";
import { type Listing, nodesAt } from "./listing.ts";
import styles from "./run.module.css";

interface SourcePanelProps {
  readonly listing: Listing;
  readonly errorLine: number | undefined;
  readonly selection: Selection | undefined;
  readonly highlight: Highlight;
  readonly onSelect: (selection: Selection) => void;
}

export function SourcePanel({
  listing,
  errorLine,
  selection,
  highlight,
  onSelect,
}: SourcePanelProps): ReactNode {
  const lines = useMemo(() => codeLinesOf(listing.code, listing.language), [listing]);
  const lit = [...highlight.nodes].flatMap((node) => listing.places.get(node) ?? []);
  const picked = selection?.kind === "nodes" ? selection.line : undefined;
  const picking = {
    active: (picked ?? lit[0]?.first ?? errorLine ?? 0) - 1,
    isPicked: (index: number) =>
      index + 1 === picked || lit.some(({ first, last }) => first <= index + 1 && index < last),
    onPick: (index: number) =>
      onSelect({ kind: "nodes", nodes: nodesAt(listing, index + 1), line: index + 1 }),
  };
  return (
    <Card
      title="Source"
      actions={<CopyButton text={listing.code} label="Copy the source" />}
      isFlush
      className={styles.source}
    >
      <VirtualList label="Source" count={lines.length} rowHeight={20} picking={picking}>
        {(index) => (
          <div className={index + 1 === errorLine ? styles.faulty : undefined}>
            <NumberedLine number={index + 1} line={lines[index]!} />
          </div>
        )}
      </VirtualList>
    </Card>
  );
}
