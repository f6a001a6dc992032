import type { LogicalNode } from "@reprise/contracts";
import { ChevronDown, ChevronUp } from "lucide-react";
import { createContext, type ReactNode, use } from "react";
import { formatCount, formatDuration, formatNumber } from "../../ui/text/format.ts";
import { type Appearance, appearanceOfFused, appearanceOfNode } from "./appearance.ts";
import { captionOf } from "./captions.ts";
import type { PlanCard } from "./diagram.ts";
import type { FusedShape } from "./fused-shape.ts";
import styles from "./plan.module.css";
import { ProgressIcon } from "./progress-icon.tsx";
import type { PlanProgress, Progress } from "./progress.ts";
import type { Highlight, Selection } from "./selection.ts";

interface CardState {
  readonly progress: PlanProgress | undefined;
  readonly highlight: Highlight | undefined;
  readonly onSelect: ((selection: Selection) => void) | undefined;
  readonly onToggle: (task: string) => void;
}

/** What changes while a run goes on reaches the cards this way, so that the graph is not laid out again. */
export const CardStateContext = createContext<CardState | undefined>(undefined);

function figuresOf({ count = 0, durationMs }: Partial<Progress> = {}): (string | false)[] {
  return [count > 1 && `×${formatNumber(count)}`, durationMs !== undefined && formatDuration(durationMs)];
}

interface CardSummaryProps {
  readonly appearance: Appearance;
  readonly title: ReactNode;
  readonly notes: readonly (string | false | undefined)[];
  readonly progress: Progress | undefined;
}

function CardSummary({ appearance, title, notes, progress }: CardSummaryProps): ReactNode {
  return (
    <>
      <span className={styles.emblem} data-tone={appearance.tone} title={appearance.label}>
        <appearance.icon />
      </span>
      <span className={styles.words}>
        <span className="truncate">{title}</span>{" "}
        <span className="truncate muted">
          {[...notes, ...figuresOf(progress)].filter(Boolean).join(" · ")}
        </span>
      </span>
      {progress && <ProgressIcon status={progress.status} />}
    </>
  );
}

/** A chain of methods is one expression, so an operation's own line is its last. */
function Chain({ nodes, label }: { nodes: readonly LogicalNode[]; label: string }): ReactNode {
  const { highlight, onSelect } = use(CardStateContext)!;
  return (
    <ol className={styles.chain} aria-label={label}>
      {nodes.map(({ id, kind, tool, range }) => (
        <li key={id}>
          <button
            type="button"
            aria-pressed={highlight?.nodes.has(id)}
            onClick={() => onSelect?.({ kind: "nodes", nodes: [id] })}
          >
            <code className="truncate">{tool.replace(/^code:/, "")}</code>
            {range && <span className="muted">L{range[kind === "operation" ? "end" : "start"].line}</span>}
          </button>
        </li>
      ))}
    </ol>
  );
}

function Operations({ shape: { branches, join } }: { shape: FusedShape }): ReactNode {
  const isFork = branches.length > 1;
  return (
    <div className={styles.operations}>
      <div className={isFork ? styles.fork : undefined} data-joins={join.length > 0 || undefined}>
        {branches.map((nodes, index) => (
          <Chain key={index} nodes={nodes} label={isFork ? `Branch ${index + 1}` : "Chain"} />
        ))}
      </div>
      {join.length > 0 && (
        <div className={styles.join}>
          <Chain nodes={join} label="Join" />
        </div>
      )}
    </div>
  );
}

function FusedCard({ card: { task, shape } }: { card: PlanCard & { kind: "fused" } }): ReactNode {
  const { progress, highlight, onSelect, onToggle } = use(CardStateContext)!;
  const appearance = appearanceOfFused(task);
  const own = progress?.tasks.get(task.id);
  const toggle = (): void => {
    onToggle(task.id);
    onSelect?.({ kind: "task", task: task.id });
  };
  return (
    <div
      className={styles.card}
      data-tone={appearance.tone}
      data-status={own?.status}
      data-fused
      aria-current={highlight?.tasks.has(task.id) || undefined}
    >
      <button type="button" className={styles.face} aria-expanded={shape !== undefined} onClick={toggle}>
        <CardSummary
          appearance={appearance}
          title={appearance.label}
          notes={[formatCount(task.fusedFrom.length, "operation")]}
          progress={own}
        />
        {shape ? <ChevronUp className="muted" /> : <ChevronDown className="muted" />}
      </button>
      {shape && <Operations shape={shape} />}
    </div>
  );
}

const GATES = { allow: undefined, ask: "asks first", deny: "denied", conditional: "may ask" };

export function PlanNodeCard({ card }: { card: PlanCard }): ReactNode {
  const { progress, highlight, onSelect } = use(CardStateContext)!;
  if (card.kind === "fused") return <FusedCard card={card} />;
  const { id, node } = card;
  const isNode = card.kind === "node";
  const own = (isNode ? progress?.nodes : progress?.tasks)?.get(id);
  const { title, note } = node ? captionOf(node) : { title: id, note: undefined };
  const notes = [
    note,
    own?.durationMs === undefined && GATES[node?.conditional ? "conditional" : (node?.verdict ?? "allow")],
  ];
  return (
    <div
      className={styles.card}
      data-status={own?.status}
      data-nested={(isNode && !card.node.executable) || undefined}
      aria-current={(isNode ? highlight?.nodes : highlight?.tasks)?.has(id) || undefined}
    >
      <button
        type="button"
        className={styles.face}
        onClick={() => onSelect?.(isNode ? { kind: "nodes", nodes: [id] } : { kind: "task", task: id })}
      >
        <CardSummary
          appearance={appearanceOfNode(node)}
          title={<code title={node?.tool}>{title}</code>}
          notes={notes}
          progress={own}
        />
      </button>
    </div>
  );
}
