import type { AntiLoopCause, ChatStage, StageRole } from "@reprise/contracts";
import {
  ChevronDown,
  CirclePause,
  CircleStop,
  CircleX,
  LoaderCircle,
  type LucideIcon,
  MessageSquare,
  Microscope,
  Pencil,
  RefreshCwOff,
  Search,
  ShieldCheck,
  Wrench,
} from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { Link } from "react-router";
import { path } from "../../api/http.ts";
import { Badge } from "../../ui/feedback/badge.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import type { Tone } from "../../ui/feedback/tone.ts";
import { Fact, Facts } from "../../ui/layout/card.tsx";
import { formatCount, formatDuration } from "../../ui/text/format.ts";
import styles from "./chat.module.css";

const STAGES: Readonly<Record<StageRole, { name: string; tone: Tone; icon: LucideIcon }>> = {
  answer: { name: "Answer", tone: "accent", icon: MessageSquare },
  research: { name: "Research", tone: "info", icon: Search },
  analysis: { name: "Analysis", tone: "violet", icon: Microscope },
  review: { name: "Review", tone: "teal", icon: ShieldCheck },
};

const STATUS_ICONS = {
  running: LoaderCircle,
  waiting: CirclePause,
  failed: CircleX,
  stopped: CircleStop,
  completed: undefined,
};

const CAUSES: Readonly<Record<AntiLoopCause, string>> = {
  repeated_call: "The model asked for the same call again",
  tool_failures: "A tool kept failing",
  no_progress: "The model's calls brought nothing new",
  turn_budget: "The model used up its turns",
};

const OUTCOMES = {
  open: "not ended",
  value: "done",
  error: "failed",
  repeat: "a repeat, not run",
  reused: "already done, not run again",
};

export function AntiLoopNotice({ cause }: { cause: AntiLoopCause }): ReactNode {
  return (
    <Notice tone="warning" icon={RefreshCwOff}>
      <strong>Loop stopped.</strong> {CAUSES[cause]}, so it was told to answer from what it had.
    </Notice>
  );
}

/** Shown beside the answer, since a model may leave them out of it. */
export function EditNotices({ stages }: { stages: readonly ChatStage[] }): ReactNode {
  return stages
    .flatMap(({ calls }) => calls.flatMap(({ edits = [] }) => edits))
    .map((edit, index) => (
      <Notice key={index} tone="warning" icon={Pencil}>
        {edit}
      </Notice>
    ));
}

export function ToolBadges({ tools }: { tools: readonly string[] }): ReactNode {
  if (tools.length === 0) return null;
  return (
    <ul className={`row ${styles.tools}`} aria-label="Tools used">
      {[...new Set(tools)].map((tool) => (
        <li key={tool}>
          <Badge icon={Wrench}>
            <span className="truncate">{tool}</span>
          </Badge>
        </li>
      ))}
    </ul>
  );
}

function StageDetail({ stage }: { stage: ChatStage }): ReactNode {
  const { model, node, tools_used, calls, summary, fallbacks, error, anti_loop } = stage;
  return (
    <>
      <Facts>
        <Fact label="Model">{model ?? "None has answered"}</Fact>
        {node && <Fact label="Node">{node}</Fact>}
        <Fact label="Tools">{tools_used.join(", ") || "None"}</Fact>
      </Facts>
      {calls.length > 0 && (
        <ol className={styles.calls} aria-label="Calls">
          {calls.map(({ tool, run, outcome, rejected, edits }, index) => (
            <li key={index}>
              <code>{run ? <Link to={path`/runs/${run}`}>{tool}</Link> : tool}</code>{" "}
              <span className="muted">
                {rejected ? "rejected" : OUTCOMES[outcome ?? "open"]}
                {edits && ", as a person edited it"}
              </span>
            </li>
          ))}
        </ol>
      )}
      {summary && <p className={styles.prose}>{summary}</p>}
      {fallbacks.map((tried, index) => (
        <Notice key={index} tone="neutral">
          Passed over {tried.node}: {tried.reason}
        </Notice>
      ))}
      {anti_loop && <p className="muted">Its loop was stopped. {CAUSES[anti_loop]}.</p>}
      {error && <Notice tone="warning">{error}</Notice>}
    </>
  );
}

/** A badge for each stage. One at a time opens to its detail. */
export function Chain({
  stages,
  isWaiting,
  isStopped,
}: {
  stages: readonly ChatStage[];
  isWaiting: boolean;
  isStopped: boolean;
}): ReactNode {
  const [openRole, setOpenRole] = useState<StageRole>();
  const panel = useId();
  const open = stages.find(({ role }) => role === openRole);
  const shownStatus = (own: ChatStage["status"]): keyof typeof STATUS_ICONS => {
    if (own === "running" && isWaiting) return "waiting";
    return own === "failed" && isStopped ? "stopped" : own;
  };
  if (stages.length === 0) return null;
  return (
    <>
      <ol className={`row ${styles.chain}`} aria-label="Stages">
        {stages.map(({ role, status: own, node, turns, duration_ms }) => {
          const status = shownStatus(own);
          const { name, tone, icon } = STAGES[role];
          const Icon = STATUS_ICONS[status] ?? icon;
          const figures = [
            node,
            formatCount(turns, "turn"),
            status === "completed" ? formatDuration(duration_ms) : status,
          ];
          return (
            <li key={role}>
              <button
                type="button"
                data-tone={status === "failed" ? "danger" : tone}
                aria-expanded={role === openRole}
                aria-controls={panel}
                onClick={() => setOpenRole(role === openRole ? undefined : role)}
              >
                <Icon className={status === "running" ? "spin" : undefined} />
                <strong>{name}</strong>{" "}
                <span className="truncate">{figures.filter(Boolean).join(" · ")}</span>
                <ChevronDown />
              </button>
            </li>
          );
        })}
      </ol>
      {open && (
        <div
          id={panel}
          role="group"
          aria-label={STAGES[open.role].name}
          className={`stack ${styles.stage}`}
          data-tone={STAGES[open.role].tone}
        >
          <StageDetail stage={open} />
        </div>
      )}
    </>
  );
}
