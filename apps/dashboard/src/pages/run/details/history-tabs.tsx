// The tabs that list what has happened to a run.
import { nameOf, type Plan, type Principal, type RunSearch } from "@reprise/contracts";
import { callStatusesOf, type DecisionState, needsPerson, type RunState } from "@reprise/run";
import { Inbox, ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { ACTION_WORDS, DECISION_KINDS, decisionTitle } from "../../../features/decisions/decision-kinds.ts";
import { JsonView } from "../../../ui/code/json-view.tsx";
import { Badge } from "../../../ui/feedback/badge.tsx";
import { Empty } from "../../../ui/feedback/states.tsx";
import { VirtualList } from "../../../ui/layout/virtual-list.tsx";
import { formatCount, formatDuration, formatInstant, formatPercent } from "../../../ui/text/format.ts";
import { describeEntry } from "../state/describe-entry.ts";
import type { Journal } from "../state/journal.ts";
import styles from "./details.module.css";
import { Searches } from "./searches.tsx";
import { TabBody, Value } from "./section.tsx";

export function Logs({ state: { logs } }: { state: RunState }): ReactNode {
  if (logs.isEmpty()) {
    return (
      <Empty icon={ScrollText} title="No log lines">
        What the program prints with <code>console.log</code> appears here.
      </Empty>
    );
  }
  return (
    <VirtualList label="Log lines" count={logs.size} rowHeight={22}>
      {(index) => <pre className={styles.log}>{logs.get(index)}</pre>}
    </VirtualList>
  );
}

interface DecisionProps {
  readonly known: DecisionState;
  readonly state: RunState;
}

function Verdict({ known, state }: DecisionProps): ReactNode {
  if (known.status === "open") return <Badge tone="warning">Open</Badge>;
  if (known.status === "withdrawn") return <Badge>Withdrawn</Badge>;
  if (!known.by) return <Badge tone="danger">Expired</Badge>;
  const { action } = known.answer;
  if (needsPerson(state, known.decision, known.answer)) return <Badge>Passed to a person</Badge>;
  const statuses = (known.decision.calls ?? []).map(({ id }) => callStatusesOf(state).get(id));
  if (action === "approve" && statuses.includes("held"))
    return <Badge tone="warning">Approved, not sent yet</Badge>;
  if (action === "approve" && statuses.includes("never_sent")) return <Badge>Approved, never sent</Badge>;
  return <Badge tone={action === "reject" ? "danger" : "success"}>{ACTION_WORDS[action]}</Badge>;
}

const withRole = (by: Principal): string => (by.id === by.role ? by.id : `${nameOf(by)} (${by.role})`);
const soleOrAll = (values: readonly unknown[]): unknown => (values.length === 1 ? values[0] : values);

function DecisionRecord({ known, state }: DecisionProps): ReactNode {
  const { decision, at } = known;
  const { answer, by } = known.status === "resolved" ? known : {};
  const reason = known.status === "withdrawn" ? known.reason : answer?.reason;
  return (
    <li className={styles.record}>
      <div className="row">
        <Verdict known={known} state={state} />
        <strong>{decisionTitle(decision)}</strong>
      </div>
      <p className="muted">
        {DECISION_KINDS[decision.kind].label} {decision.id} · {by && `${withRole(by)} · `}
        {formatInstant(at)}
      </p>
      {answer?.confidence !== undefined && <p>Confidence: {formatPercent(answer.confidence)}</p>}
      {reason && <blockquote>{reason}</blockquote>}
      {answer?.grant && <p>Granted {formatCount(answer.grant, "more call")} of each tool.</p>}
      {answer?.remember && <p>Changed the policy to {answer.remember}.</p>}
      {decision.calls && (
        <details>
          <summary>Arguments that were shown</summary>
          <JsonView
            value={soleOrAll(decision.calls.map(({ args }) => args))}
            label="Arguments that were shown"
          />
        </details>
      )}
      {answer?.args && <Value value={soleOrAll(answer.args)} label="Arguments as edited" />}
      {answer?.value !== undefined && <Value value={answer.value} label="The answer" />}
    </li>
  );
}

export function Decisions({ state }: { state: RunState }): ReactNode {
  const { decisions } = state;
  if (decisions.isEmpty()) {
    return (
      <Empty icon={Inbox} title="No decisions">
        Approvals, questions and checkpoints are listed here, with who answered and why.
      </Empty>
    );
  }
  return (
    <TabBody>
      <ol className={styles.records}>
        {[...decisions].map(([id, known]) => (
          <DecisionRecord key={id} known={known} state={state} />
        ))}
      </ol>
    </TabBody>
  );
}

interface PlanVersionsProps {
  readonly journal: Journal;
  readonly searches: readonly RunSearch[];
  readonly shown: Plan | undefined;
  /** Without a plan, the latest is shown. */
  readonly onShow: (plan: Plan | undefined) => void;
}

export function PlanVersions({
  journal: { events, state },
  searches,
  shown,
  onShow,
}: PlanVersionsProps): ReactNode {
  const causeOf = (plan: Plan): string => {
    const cause = events.find((event) => event.type === "command.accepted" && event.plan === plan);
    return cause ? describeEntry(cause, state) : "as submitted";
  };
  return (
    <TabBody>
      <p className="muted">
        Each change to a task list makes a new version. Pick one to see its graph and source.
      </p>
      <div className={styles.items}>
        {state.plans.map((plan, index) => (
          <button
            key={index}
            type="button"
            className={styles.item}
            aria-pressed={plan === shown}
            onClick={() => onShow(plan === state.plans.at(-1) ? undefined : plan)}
          >
            <strong>Version {index + 1}</strong>
            <span className="truncate muted">{causeOf(plan)}</span>
            <span className="muted">
              {formatCount(plan.physical.tasks.length, "task")}, {formatPercent(plan.fusionRate)} fused
            </span>
          </button>
        ))}
      </div>
      <Searches searches={searches} />
    </TabBody>
  );
}

interface EntriesProps {
  readonly journal: Journal;
  readonly entry: number;
  readonly onRewind: (entry: number) => void;
}

export function Entries({ journal: { events, state }, entry, onRewind }: EntriesProps): ReactNode {
  const origin = Math.min(state.submission.at, events[1]?.at ?? Infinity);
  return (
    <>
      <VirtualList
        label="Journal"
        count={events.length}
        rowHeight={26}
        picking={{ active: entry, isPicked: (index) => index === entry, onPick: onRewind }}
      >
        {(index) => (
          <div className={styles.entry}>
            <span className="muted">{index}</span>
            <code>{events[index]!.type}</code>
            <span className="truncate muted">{describeEntry(events[index]!, state)}</span>
            <span className="muted">{formatDuration(events[index]!.at - origin)}</span>
          </div>
        )}
      </VirtualList>
      <TabBody>
        <Value key={entry} label={`Entry ${entry}`} value={events[entry]} />
      </TabBody>
    </>
  );
}
