import type { Discovery, GraphEdge } from "@reprise/contracts";
import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { post } from "../../../api/http.ts";
import { EffectBadge, VerdictBadge } from "../../../features/tools/tool-badges.tsx";
import { CodeView } from "../../../ui/code/code-view.tsx";
import { IconButton } from "../../../ui/controls/button.tsx";
import { Fact, Facts } from "../../../ui/layout/card.tsx";
import { formatPercent } from "../../../ui/text/format.ts";
import styles from "../memory.module.css";
import type { Layout } from "./graph-layout.ts";
import { ToolRow } from "./ranked-tools.tsx";

interface DetailProps {
  readonly id: string;
  readonly layout: Layout;
  readonly onSelect: (id: string | undefined) => void;
}

function noteOn({ kind, source, confidence }: GraphEdge): string {
  const basis = { hint: "schemas fit", user: "declared", learned: kind === "data" ? "data" : "order" }[
    source
  ];
  return `${basis} · ${formatPercent(confidence)}`;
}

function Neighbours({ id, layout, onSelect, side }: DetailProps & { side: "from" | "to" }): ReactNode {
  const links = layout.links
    .filter((link) => link[side === "to" ? "from" : "to"].id === id)
    .sort((a, b) => b.edge.confidence - a.edge.confidence);
  if (links.length === 0) return null;
  return (
    <>
      <h3 className={styles.caption}>{side === "to" ? "Leads to" : "Comes after"}</h3>
      <ul className={styles.rows}>
        {links.map((link, index) => (
          <ToolRow key={index} node={link[side]} onSelect={onSelect}>
            {noteOn(link.edge)}
          </ToolRow>
        ))}
      </ul>
    </>
  );
}

export function ToolDetail(props: DetailProps): ReactNode {
  const { id, layout, onSelect } = props;
  const node = layout.nodes.find((one) => one.id === id);
  const { data: tool } = useQuery({
    queryKey: ["memory", "search", id],
    // A tool's id, as an intent, gives its whole signature.
    queryFn: ({ signal }) => post<Discovery>("/v1/discover", { intent: id }, { signal }),
    select: ({ tools }) => tools.find((one) => one.id === id),
  });
  // The button that was pressed is gone, and would take the keyboard's place with it.
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus({ preventScroll: true }), []);
  return (
    <>
      <div className={styles.detailHeader}>
        <h2 ref={heading} tabIndex={-1}>
          <code>{id}</code>
        </h2>
        <IconButton icon={X} label="Back to the list" onClick={() => onSelect(undefined)} />
      </div>
      {tool && (
        <div className="row">
          <EffectBadge effect={tool.effect} />
          <VerdictBadge verdict={tool.verdict} conditional={tool.conditional} />
        </div>
      )}
      {node ? (
        <Facts>
          <Fact label="PageRank">{node.rank.toPrecision(2)}</Fact>
          <Fact label="Runs">{node.uses}</Fact>
          <Fact label="Failed">{node.failures}</Fact>
          <Fact label="Rejected">{node.rejections}</Fact>
        </Facts>
      ) : (
        <p className="muted">No run has called it yet.</p>
      )}
      {tool && <CodeView code={tool.signature} label="Signature" />}
      <Neighbours {...props} side="from" />
      <Neighbours {...props} side="to" />
    </>
  );
}
