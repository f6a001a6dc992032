import type { Answer, PendingDecision, Preview, RunView } from "@reprise/contracts";
import { revealHidden, type Review, reviewOf } from "@reprise/review";
import { useMutation, type UseQueryResult } from "@tanstack/react-query";
import { type ReactNode, useId, useMemo, useRef, useState } from "react";
import { Link } from "react-router";
import { DECISIONS } from "../../api/activity.ts";
import { path, post } from "../../api/http.ts";
import { useHasRole } from "../../api/me.ts";
import { queryClient } from "../../api/query-client.ts";
import { Button } from "../../ui/controls/button.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import { RelativeTime } from "../../ui/text/time.tsx";
import { runName } from "../runs/run-name.ts";
import { SignInRequest } from "../sign-ins/sign-in-request.tsx";
import { AnswerControls } from "./answer-controls.tsx";
import { ClosedNotice } from "./closed-notice.tsx";
import { DecisionDetails } from "./decision-details.tsx";
import { DECISION_KINDS, decisionTitle } from "./decision-kinds.ts";
import styles from "./decision.module.css";
import { FollowingCalls } from "./following-calls.tsx";
import { pressShortcut } from "./shortcuts.ts";
import { usePreview } from "./use-preview.ts";

/** Only the inbox knows more of a decision than its run. */
export type OpenDecision = Pick<PendingDecision, "run" | "decision"> & Partial<PendingDecision>;

interface HeaderProps {
  readonly review: Review;
  readonly titleId: string;
  readonly openedAt: number | undefined;
  readonly isInInbox: boolean | undefined;
  readonly isGone: boolean;
}

function Header({ review, titleId, openedAt, isInInbox, isGone }: HeaderProps): ReactNode {
  const { run, decision, intent, requester, title, summary } = review;
  const { icon: Icon, tone, label } = DECISION_KINDS[decision.kind];
  const isApproval = decision.kind === "approval";
  return (
    <div className={styles.header}>
      <span className={styles.emblem} data-tone={tone}>
        <Icon />
      </span>
      <div>
        <p className={styles.intent}>
          {isInInbox ? <Link to={path`/runs/${run}`}>{runName(run, intent)}</Link> : intent}
        </p>
        <h2 id={titleId}>{isApproval ? `${title}: ${summary}` : revealHidden(decisionTitle(decision))}</h2>
        <p className={styles.meta}>
          {decision.audience === "agent" && <span>{label} for the agent</span>}
          {(requester || openedAt !== undefined) && (
            <span>
              Asked {requester && `by ${requester}`}{" "}
              {openedAt !== undefined && <RelativeTime at={openedAt} />}
            </span>
          )}
          {!isGone && (
            <span>
              Expires <RelativeTime at={decision.expiresAt} />
            </span>
          )}
        </p>
      </div>
    </div>
  );
}

function PreviewProgress({ preview }: { preview: UseQueryResult<Preview> }): ReactNode {
  if (preview.isFetching) return <p className={styles.meta}>Finding the calls that would follow…</p>;
  if (!preview.error) return null;
  return (
    <Notice tone="neutral">
      The calls that would follow could not be listed. {preview.error.message}{" "}
      <Button variant="ghost" onClick={() => void preview.refetch()}>
        Try again
      </Button>
    </Notice>
  );
}

interface DecisionCardProps {
  readonly pending: OpenDecision;
  readonly isInInbox?: boolean | undefined;
  /** It is no longer among the open decisions. */
  readonly isGone: boolean;
  readonly onFocus: () => void;
  readonly onAnswered: (view: RunView, answer: Answer) => void;
  readonly onDismiss: () => void;
}

/** A decision, with all that would follow it and every way to answer it. */
export function DecisionCard(props: DecisionCardProps): ReactNode {
  const { pending, isInInbox, isGone, onFocus, onAnswered, onDismiss } = props;
  const { run, decision, openedAt } = pending;
  const titleId = useId();
  const card = useRef<HTMLElement>(null);
  const [leaveOut, setLeaveOut] = useState<readonly string[]>([]);
  const mayAnswer = useHasRole(decision.audience === "person" ? "approver" : "agent");
  const preview = usePreview(run, decision, { card, mayAnswer: mayAnswer && !isGone });
  const review = useMemo(() => reviewOf(pending, preview.data), [pending, preview.data]);
  const answering = useMutation({
    mutationFn: (answer: Answer) => post<RunView>(path`/v1/runs/${run}/decisions/${decision.id}`, answer),
    onSuccess: (view, answer) => onAnswered(view, answer),
    onSettled: () => void queryClient.invalidateQueries({ queryKey: [DECISIONS] }),
  });
  const selection = preview.data && { leaveOut, onLeaveOut: setLeaveOut };
  const isBusy = answering.isPending || answering.isSuccess;
  const isClosed = isGone && !isBusy;
  return (
    <article
      ref={card}
      className={styles.card}
      data-inbox={isInInbox}
      aria-labelledby={titleId}
      tabIndex={-1}
      onKeyDown={pressShortcut}
      onFocus={isBusy ? undefined : onFocus}
    >
      <Header review={review} titleId={titleId} openedAt={openedAt} isInInbox={isInInbox} isGone={isGone} />
      <div className={`stack ${styles.body}`}>
        <DecisionDetails {...pending} review={review} selection={selection} />
        {/* The buttons stick within this, and so never cover the calls above. */}
        <div className="stack">
          {selection && <FollowingCalls review={review} selection={selection} />}
          {!isGone && <PreviewProgress preview={preview} />}
          {decision.signIn ? (
            !isGone && <SignInRequest {...decision.signIn} />
          ) : mayAnswer ? (
            <AnswerControls
              review={review}
              leaveOut={leaveOut}
              onAnswer={answering.mutate}
              isBusy={isBusy}
              isClosed={isClosed}
              refusal={isClosed ? undefined : answering.error?.message}
            />
          ) : (
            <Notice tone="neutral">
              This is for a person to decide. Sign in with a key that has the role approver.
            </Notice>
          )}
          {isClosed && <ClosedNotice run={run} decision={decision.id} onDismiss={onDismiss} />}
        </div>
      </div>
    </article>
  );
}
