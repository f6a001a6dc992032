import type { Answer, Decision, PendingDecision, RunView } from "@reprise/contracts";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useId } from "react";
import { Link } from "react-router";
import { DECISIONS, useInbox } from "../../api/activity.ts";
import { path, post } from "../../api/http.ts";
import { useHasRole } from "../../api/me.ts";
import { queryClient } from "../../api/query-client.ts";
import { Notice } from "../../ui/feedback/states.tsx";
import { RelativeTime } from "../../ui/text/time.tsx";
import { runName } from "../runs/run-name.ts";
import { SignInRequest } from "../sign-ins/sign-in-request.tsx";
import { AnswerControls } from "./answer-controls.tsx";
import { DecisionDetails } from "./decision-details.tsx";
import { DECISION_KINDS, decisionTitle } from "./decision-kinds.ts";
import styles from "./decision.module.css";
import { pressShortcut } from "./shortcuts.ts";

type OnAnswered = (view: RunView, answer: Answer) => void;

interface PendingCardProps {
  readonly pending: Pick<PendingDecision, "run" | "decision"> & Partial<PendingDecision>;
  readonly namesRun?: boolean;
  readonly onAnswered?: OnAnswered;
}

export function PendingCard({ pending, namesRun, onAnswered }: PendingCardProps): ReactNode {
  const { run, decision, intent, openedAt } = pending;
  const { icon: Icon, tone, label } = DECISION_KINDS[decision.kind];
  const titleId = useId();
  const mayAnswer = useHasRole(decision.audience === "person" ? "approver" : "agent");
  const answering = useMutation({
    mutationFn: (answer: Answer) => post<RunView>(path`/v1/runs/${run}/decisions/${decision.id}`, answer),
    onSuccess: (view, answer) => {
      onAnswered?.(view, answer);
      return queryClient.invalidateQueries({ queryKey: [DECISIONS] });
    },
  });
  return (
    <article className={styles.card} aria-labelledby={titleId} tabIndex={-1} onKeyDown={pressShortcut}>
      <div className={styles.header}>
        <span className={styles.emblem} data-tone={tone}>
          <Icon />
        </span>
        <h2 id={titleId}>{decisionTitle(decision)}</h2>
        <p className={styles.meta}>
          <span>{decision.audience === "agent" ? `${label} for the agent` : label}</span>
          {namesRun && (
            <Link to={path`/runs/${run}`} className="truncate">
              {runName(run, intent)}
            </Link>
          )}
          {openedAt !== undefined && (
            <span>
              Asked <RelativeTime at={openedAt} />
            </span>
          )}
          <span>
            Expires <RelativeTime at={decision.expiresAt} />
          </span>
        </p>
      </div>
      <div className={`stack ${styles.body}`}>
        <DecisionDetails {...pending} />
        {answering.error && <Notice tone="danger">{answering.error.message}</Notice>}
        {decision.signIn ? (
          <SignInRequest {...decision.signIn} />
        ) : mayAnswer ? (
          <AnswerControls decision={decision} onAnswer={answering.mutate} isBusy={answering.isPending} />
        ) : (
          <Notice tone="neutral">
            This is for a person to decide. Sign in with a key that has the role approver.
          </Notice>
        )}
      </div>
    </article>
  );
}

interface DecisionCardProps {
  readonly run: string;
  readonly decision: Decision;
  readonly onAnswered?: OnAnswered;
}

/** An open decision, with every way to answer it. It fetches its lines of code, and any warning of a changed tool. */
export function DecisionCard({ run, decision, onAnswered }: DecisionCardProps): ReactNode {
  const known = useInbox({ run }).data?.decisions.find((it) => it.decision.id === decision.id);
  return <PendingCard key={decision.id} pending={known ?? { run, decision }} onAnswered={onAnswered} />;
}
