import type { Decision } from "@reprise/contracts";
import { approveAll, countApproved, ownWords, type Review } from "@reprise/review";
import { Check, CheckCheck, Pencil, RotateCw, ShieldCheck, X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "../../ui/controls/button.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import { formatNumber } from "../../ui/text/format.ts";
import type { AnswerProps } from "./answer-form.tsx";
import {
  GrantForm,
  QuestionForm,
  reachesOf,
  RejectForm,
  ResolveForm,
  RetryForm,
  ReuseForm,
} from "./answer-forms.tsx";
import styles from "./decision.module.css";
import { EditForm } from "./edit-form.tsx";

const FORMS = {
  edit: { Form: EditForm, label: "Edit", icon: Pencil, key: "e" },
  grant: { Form: GrantForm, label: "Grant", icon: ShieldCheck, key: "g" },
  resolve: { Form: ResolveForm, label: "It happened", icon: Check, key: undefined },
  retry: { Form: RetryForm, label: "It did not happen", icon: RotateCw, key: undefined },
  reuse: { Form: ReuseForm, label: "Take the earlier result", icon: Check, key: undefined },
  resend: { Form: RetryForm, label: "Repeat it", icon: RotateCw, key: undefined },
  reject: { Form: RejectForm, label: "Reject", icon: X, key: "r" },
} as const;
type FormName = keyof typeof FORMS;

const OFFERED: Readonly<Record<Decision["kind"], readonly FormName[]>> = {
  approval: ["edit", "grant", "reject"],
  question: ["reject"],
  checkpoint: ["reject"],
  in_doubt: ["resolve", "retry", "reject"],
  repeat: ["reuse", "resend", "reject"],
};

interface AnswerControlsProps extends AnswerProps {
  readonly review: Review;
  /** The ids of the calls of its preview that the person does not approve. */
  readonly leaveOut?: readonly string[];
  readonly isFork?: boolean;
}

function ownLabel(review: Review): string {
  const { decision, own, following } = review;
  if (decision.kind === "checkpoint") return "Continue";
  if (following.length > 0) return `Approve ${ownWords(review)}`;
  return own.length > 1 ? `Approve all ${formatNumber(own.length)}` : "Approve";
}

/** If so, no answer that would send all the decision's own calls is to be had. */
function leavesOwnOut({ review, leaveOut = [] }: AnswerControlsProps): boolean {
  return review.own.some(({ id }) => leaveOut.includes(id));
}

/** The plain approval comes first, so that a preview which arrives puts nothing else in its place. */
function Approvals(props: AnswerControlsProps): ReactNode {
  const { review, leaveOut = [], onAnswer, isBusy } = props;
  const count = countApproved(review, leaveOut);
  const total = review.own.length + review.following.length;
  const offersAll = review.covered.length > 0 || leavesOwnOut(props);
  return (
    <>
      <Button
        variant={offersAll ? "secondary" : "primary"}
        icon={Check}
        aria-keyshortcuts="a"
        disabled={leavesOwnOut(props)}
        isBusy={isBusy}
        onClick={() => onAnswer({ action: "approve" })}
      >
        {ownLabel(review)}
      </Button>
      {offersAll && (
        <Button
          variant="primary"
          icon={CheckCheck}
          disabled={isBusy || count === 0}
          onClick={() => onAnswer(approveAll(review, leaveOut))}
        >
          Approve {count < total ? `${formatNumber(count)} of` : "all"} {formatNumber(total)}
        </Button>
      )}
    </>
  );
}

/** Every way to answer a decision. */
export function AnswerControls(props: AnswerControlsProps): ReactNode {
  const { review, isBusy, isClosed, isFork, refusal } = props;
  const { decision } = review;
  const [open, setOpen] = useState<FormName>();
  const frame = useRef<HTMLDivElement>(null);
  const cancel = (): void => {
    setOpen(undefined);
    frame.current?.closest<HTMLElement>("article, dialog")?.focus();
  };
  const offered = OFFERED[decision.kind].filter(
    (name) => name !== "grant" || reachesOf(decision, isFork).length > 0,
  );
  const openers = offered.map((name) => (
    <Button
      key={name}
      icon={FORMS[name].icon}
      variant={name === "reject" ? "danger" : "secondary"}
      aria-keyshortcuts={FORMS[name].key}
      disabled={isBusy || (name !== "reject" && leavesOwnOut(props))}
      onClick={() => setOpen(name)}
    >
      {FORMS[name].label}
    </Button>
  ));
  const Form = open && (open === "reject" || !leavesOwnOut(props)) ? FORMS[open].Form : undefined;
  const isQuestion = decision.kind === "question";
  const showsButtons = !Form && !isQuestion && !isClosed;
  return (
    <div ref={frame} className={showsButtons ? `stack ${styles.buttons}` : "stack"}>
      {/* It is only hidden behind another form, so that Cancel brings back what was typed. */}
      {isQuestion && (
        <div hidden={open !== undefined && !isClosed}>
          <QuestionForm {...props} decision={decision} others={openers} />
        </div>
      )}
      {Form && <Form {...props} decision={decision} onCancel={cancel} />}
      {showsButtons && refusal && <Notice tone="danger">{refusal}</Notice>}
      {showsButtons && (
        <div className="row">
          {(decision.kind === "approval" || decision.kind === "checkpoint") && <Approvals {...props} />}
          {openers}
        </div>
      )}
    </div>
  );
}
