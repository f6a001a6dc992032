import type { LogicalNode } from "@reprise/contracts";
import type { CallState, RunState } from "@reprise/run";
import { MousePointerClick } from "lucide-react";
import type { ReactNode } from "react";
import { appearanceOfFused, appearanceOfNode } from "../../../features/plan/appearance.ts";
import { PROGRESS, ProgressIcon } from "../../../features/plan/progress-icon.tsx";
import {
  nodeOfCall,
  type PlanProgress,
  selectionOfCall,
  type Status,
  statusOfCall,
} from "../../../features/plan/progress.ts";
import { ToolName } from "../../../features/tools/tool-name.tsx";
import { Badge } from "../../../ui/feedback/badge.tsx";
import { Empty, Notice } from "../../../ui/feedback/states.tsx";
import { Fact, Facts } from "../../../ui/layout/card.tsx";
import { formatCount, formatDuration } from "../../../ui/text/format.ts";
import type { Journal } from "../state/journal.ts";
import type { Span } from "../state/spans.ts";
import type { Inspection } from "../state/use-inspection.ts";
import styles from "./details.module.css";
import { Outcome, TabBody, Value } from "./section.tsx";

const CALLS_LISTED_MAX = 20;
const PREVIEW_CHARS_MAX = 120;

const SOURCES: Readonly<Record<NonNullable<CallState["from"]>, string>> = {
  read_ahead: "Fetched early",
  speculation: "Fetched on a prediction",
  cache: "From the cache",
  person: "Result given by a person",
  rejection: "Rejected",
  policy: "Denied by policy",
  unsent: "Could not be sent",
  earlier_run: "Taken over from an earlier run",
};

const ORIGINS = { program: undefined, injected: "Injected", modified: "Modified", undo: "Undo" };

function Heading({ status, children }: { status: Status | undefined; children: ReactNode }): ReactNode {
  const appearance = status && PROGRESS[status];
  return (
    <div className="row">
      <h2>{children}</h2>
      {appearance && (
        <Badge tone={appearance.tone} icon={appearance.icon}>
          {appearance.label}
        </Badge>
      )}
    </div>
  );
}

function CallDetails({
  call,
  span,
  state,
}: {
  call: CallState;
  span: Span | undefined;
  state: RunState;
}): ReactNode {
  const { tool, effect, line, step, from, origin, granted, reason, args, outcome } = call;
  const remarks = [from && SOURCES[from], ORIGINS[origin], granted && "Under a grant"].filter(Boolean);
  return (
    <>
      <Heading status={statusOfCall(state, call)}>
        <ToolName id={tool} />
      </Heading>
      <Facts>
        <Fact label="Effect">{effect}</Fact>
        {span?.durationMs !== undefined && <Fact label="Time">{formatDuration(span.durationMs)}</Fact>}
        {line !== undefined && <Fact label="Line">{line}</Fact>}
        {step !== undefined && <Fact label="Task">{step}</Fact>}
        {remarks.length > 0 && <Fact label="How">{remarks.join(", ")}</Fact>}
      </Facts>
      {reason && <Notice tone="warning">{reason}</Notice>}
      <Value label="Arguments" value={args} />
      {outcome && <Outcome outcome={outcome} />}
    </>
  );
}

function SpanDetails({ span, journal: { events, state } }: { span: Span; journal: Journal }): ReactNode {
  const call = state.calls.get(span.id);
  if (call) return <CallDetails call={call} span={span} state={state} />;
  const own = events.filter((event) => "call" in event && event.call === span.id);
  const request = own.find((event) => event.type === "capability.requested");
  const end = own.find((event) => event.type === "call.settled" || event.type === "capability.ended");
  return (
    <>
      <Heading status={span.status}>{span.label}</Heading>
      {request && <Value label="Arguments" value={request.args} />}
      {end && <Outcome outcome={end.outcome} />}
    </>
  );
}

function NodeList({
  nodes,
  progress,
}: {
  nodes: readonly LogicalNode[];
  progress: PlanProgress | undefined;
}): ReactNode {
  return (
    <ol className={styles.items} aria-label="Operations">
      {nodes.map((node) => {
        const { status = "pending", count } = progress?.nodes.get(node.id) ?? {};
        return (
          <li key={node.id} className={styles.item}>
            <ProgressIcon status={status} />
            <span className="truncate">
              <ToolName id={node.tool} />
            </span>
            <span className="muted">{count ? formatCount(count, "time") : appearanceOfNode(node).label}</span>
          </li>
        );
      })}
    </ol>
  );
}

function CallList({ calls, journal, onSelect }: Inspection & { calls: readonly CallState[] }): ReactNode {
  return (
    <div className={styles.value}>
      <h3>{formatCount(calls.length, "call")}</h3>
      <div className={styles.items}>
        {calls.slice(0, CALLS_LISTED_MAX).map((call) => (
          <button
            key={call.id}
            type="button"
            className={styles.item}
            onClick={() => onSelect(selectionOfCall(call))}
          >
            <ProgressIcon status={statusOfCall(journal.state, call)} />
            <code className="truncate">{JSON.stringify(call.args).slice(0, PREVIEW_CHARS_MAX)}</code>
          </button>
        ))}
      </div>
      {calls.length > CALLS_LISTED_MAX && <p className="muted">The rest are marked in the timeline.</p>}
    </div>
  );
}

function PartDetails(inspection: Inspection): ReactNode {
  const { journal, spans, plan, progress, highlight, selection } = inspection;
  const { state } = journal;
  const nodes = plan?.logical.nodes.filter(({ id }) => highlight.nodes.has(id)) ?? [];
  const calls = [...state.calls.values()].filter((call) => highlight.nodes.has(nodeOfCall(call) ?? ""));
  const task =
    highlight.tasks.size === 1 ? plan?.physical.tasks.find(({ id }) => highlight.tasks.has(id)) : undefined;
  const order = task?.keptInOrder && <Notice tone="neutral">Not started early: {task.keptInOrder}.</Notice>;
  const [call] = calls;
  if (call && calls.length === 1 && (selection?.kind === "nodes" || task?.kind === "call")) {
    return (
      <>
        <CallDetails call={call} span={spans.find(({ id }) => id === call.id)} state={state} />
        {order}
      </>
    );
  }
  const own = task && progress?.tasks.get(task.id);
  const step = nodes.length === 1 ? state.steps.get(nodes[0]!.id) : undefined;
  return (
    <>
      {task && (
        <>
          <Heading status={own?.status}>Task {task.id}</Heading>
          <Facts>
            {task.fusionPattern && <Fact label="Fusion">{appearanceOfFused(task).label}</Fact>}
            {task.branchCount && <Fact label="Branches">{task.branchCount}</Fact>}
            <Fact label="Layer">{plan?.physical.layers.findIndex((layer) => layer.includes(task.id))}</Fact>
            {own?.durationMs !== undefined && <Fact label="Time">{formatDuration(own.durationMs)}</Fact>}
          </Facts>
        </>
      )}
      {order}
      <NodeList nodes={nodes} progress={progress} />
      {calls.length > 0 && <CallList {...inspection} calls={calls} />}
      {(step?.kind === "value" || step?.kind === "error") && <Outcome outcome={step} />}
    </>
  );
}

export function SelectionDetails(inspection: Inspection): ReactNode {
  const { journal, spans, selection, highlight } = inspection;
  const span = selection?.kind === "span" ? spans.find(({ id }) => id === selection.span) : undefined;
  if (!span && highlight.nodes.size === 0) {
    return (
      <Empty icon={MousePointerClick} title="Nothing is selected">
        Pick a task, a call or a line with an operation on it. It lights up in the plan, the source and the
        timeline.
      </Empty>
    );
  }
  return (
    <TabBody>
      {span ? <SpanDetails span={span} journal={journal} /> : <PartDetails {...inspection} />}
    </TabBody>
  );
}
