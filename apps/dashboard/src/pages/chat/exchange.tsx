import type { ChatReply } from "@reprise/contracts";
import { Layers, Zap } from "lucide-react";
import type { ReactNode } from "react";
import { DecisionCards } from "../../features/decisions/decision-cards.tsx";
import { CodeView } from "../../ui/code/code-view.tsx";
import { Badge } from "../../ui/feedback/badge.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import { AntiLoopNotice, Chain, EditNotices, ToolBadges } from "./chain.tsx";
import styles from "./chat.module.css";
import { passagesOf } from "./passages.ts";
import { StopButton } from "./stop-button.tsx";

const MODES = {
  simple: { tone: "neutral", icon: Zap, children: "Simple" },
  reflexive: { tone: "accent", icon: Layers, children: "Reflexive" },
} as const;

const PROGRESS: Partial<Record<ChatReply["status"], string>> = {
  queued: "Waiting for the message before it…",
  running: "Working…",
  needs_confirm: "It goes on once a person has decided.",
};

/** A message, and the reply as far as there is one. */
export function Exchange({ reply }: { reply: ChatReply }): ReactNode {
  const { question, status, mode, reason, chain, anti_loop, pending, text, error, tools_used } = reply;
  const isStopped = reply.stoppedBy !== undefined;
  const errorTone = status === "failed" ? "danger" : "warning";
  return (
    <article className="stack">
      <p className={`${styles.prose} ${styles.question}`}>{question}</p>
      <div className="row">
        <Badge {...MODES[mode]} />
        <span className={`muted ${styles.reason}`}>{reason}</span>
      </div>
      <Chain stages={chain} isWaiting={status === "needs_confirm"} isStopped={isStopped} />
      <EditNotices stages={chain} />
      {anti_loop && <AntiLoopNotice cause={anti_loop} />}
      <DecisionCards
        open={status === "needs_confirm" ? pending.map((decision) => ({ run: decision.run, decision })) : []}
      />
      <div className="stack" aria-live="polite">
        {PROGRESS[status] && <p className="muted">{PROGRESS[status]}</p>}
        {passagesOf(text).map((passage, index) =>
          passage.kind === "code" ? (
            <CodeView key={index} code={passage.text} label="Code in the reply" />
          ) : (
            <p key={index} className={styles.prose}>
              {passage.text}
            </p>
          ),
        )}
        {error && <Notice tone={isStopped ? "neutral" : errorTone}>{error}</Notice>}
      </div>
      {reply.endedAt === undefined && <StopButton reply={reply} />}
      <ToolBadges tools={tools_used} />
    </article>
  );
}
