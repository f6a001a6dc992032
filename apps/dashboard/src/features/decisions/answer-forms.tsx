// One form for each answer that needs more than a click.
import { type Answer, type Decision, isLikeThis, mayBeReads, mayStopAsking } from "@reprise/contracts";
import { type ReactNode, useMemo, useRef, useState } from "react";
import { Field } from "../../ui/controls/field.tsx";
import { readForm, SchemaForm, type SchemaFormHandle } from "../../ui/schema-form/schema-form.tsx";
import { AnswerForm, type FormProps, Reason, reasonIn } from "./answer-form.tsx";
import styles from "./decision.module.css";
import { LikeThis } from "./like-this.tsx";

const ANY_RESULT = { description: "The tool does not say what it returns. Leave this empty for null." };

const AFTER_REJECTION: Readonly<Record<Decision["kind"], string>> = {
  approval: "Nothing is sent. The program gets a PermissionError with this reason.",
  question: "The program gets a PermissionError with this reason, and no answer.",
  checkpoint: "The run is aborted, and its undos are run.",
  repeat: "Nothing is sent. The program gets a PermissionError with this reason.",
  in_doubt: "The run fails with InDoubtError, and the write is not sent again.",
};
const AFTER_REJECTED_UNDO =
  "Nothing more is sent for this undo, so the work that it was to take back may stay.";

export function RejectForm({ decision, ...rest }: FormProps): ReactNode {
  return (
    <AnswerForm
      {...rest}
      isDanger
      submitLabel="Reject"
      read={(form) => ({ action: "reject", reason: reasonIn(form) })}
    >
      <Reason hint={decision.undoing ? AFTER_REJECTED_UNDO : AFTER_REJECTION[decision.kind]} autoFocus />
    </AnswerForm>
  );
}

const REACHES = {
  this_run: "For some more calls in this run",
  calls_like_this_for_an_hour: "For calls like this, for an hour",
  calls_like_this: "For calls like this, for good",
  always_allow: "In all later runs",
  read_only: "In all later runs: it only reads",
} as const;
type Reach = keyof typeof REACHES;

/** Only those that would spare the person a call such as these. A fork cannot change the policy. */
export function reachesOf(decision: Decision, isFork = false): Reach[] {
  if (!mayStopAsking(decision)) return [];
  const isOffered: Record<Reach, boolean> = {
    this_run: !decision.undoing,
    calls_like_this_for_an_hour: !isFork && decision.likeThis !== undefined,
    calls_like_this: !isFork && decision.likeThis !== undefined,
    always_allow: !isFork,
    read_only: !isFork && mayBeReads(decision),
  };
  return (Object.keys(REACHES) as Reach[]).filter((reach) => isOffered[reach]);
}

export function GrantForm({ decision, isFork, ...rest }: FormProps): ReactNode {
  const { calls = [] } = decision;
  const reaches = reachesOf(decision, isFork);
  const [reach, setReach] = useState(reaches[0]);
  const remember = reach === "this_run" ? undefined : reach;
  const tools = [...new Set(calls.filter(({ askedByRule }) => !askedByRule).map(({ tool }) => tool))].join(
    ", ",
  );
  const read = (form: FormData): Answer => ({
    action: "approve",
    reason: reasonIn(form),
    ...(remember ? { remember } : { grant: Number(form.get("grant")) }),
  });
  return (
    <AnswerForm {...rest} submitLabel="Approve and grant" read={read}>
      <fieldset className={styles.options}>
        <legend>Stop asking about {tools}</legend>
        {reaches.map((one) => (
          <label key={one}>
            <input type="radio" name="reach" checked={reach === one} onChange={() => setReach(one)} />
            {REACHES[one]}
          </label>
        ))}
        {decision.likeThis && isLikeThis(remember) && <LikeThis rules={decision.likeThis} />}
        {remember && <p className="muted">This changes the policy. You can undo it in Settings.</p>}
      </fieldset>
      {!remember && (
        <Field label="Further calls of each tool">
          <input name="grant" type="number" min={1} step={1} defaultValue={10} required autoFocus />
        </Field>
      )}
      <Reason />
    </AnswerForm>
  );
}

export function RetryForm({ decision: _decision, ...rest }: FormProps): ReactNode {
  return (
    <AnswerForm
      {...rest}
      submitLabel="Send it again"
      read={(form) => ({ action: "retry", reason: reasonIn(form) })}
    >
      <Reason hint="If the first call did take effect after all, it will now happen twice." autoFocus />
    </AnswerForm>
  );
}

export function ReuseForm({ decision: _decision, ...rest }: FormProps): ReactNode {
  return (
    <AnswerForm
      {...rest}
      submitLabel="Go on with that result"
      read={(form) => ({ action: "reuse", reason: reasonIn(form) })}
    >
      <Reason hint="Nothing is sent. The program gets what the earlier write gave." autoFocus />
    </AnswerForm>
  );
}

export function ResolveForm({ decision, ...rest }: FormProps): ReactNode {
  const result = useRef<SchemaFormHandle>(null);
  const read = (form: FormData): Answer => ({
    action: "resolve",
    value: readForm(result.current),
    reason: reasonIn(form),
  });
  return (
    <AnswerForm {...rest} noValidate submitLabel="Go on with this result" read={read}>
      <p className="muted">The program gets this as if the tool had returned it.</p>
      <SchemaForm ref={result} label="The result" schema={decision.schema ?? ANY_RESULT} autoFocus />
      <Reason />
    </AnswerForm>
  );
}

export function QuestionForm({ decision, ...rest }: FormProps & { others: ReactNode }): ReactNode {
  const { choices, schema } = decision;
  const answer = useRef<SchemaFormHandle>(null);
  const asked = useMemo(
    () => (choices ? { enum: choices } : (schema ?? { type: "string" })),
    [choices, schema],
  );
  const read = (): Answer => ({ action: "answer", value: readForm(answer.current) });
  return (
    <AnswerForm {...rest} noValidate submitLabel="Answer" read={read}>
      <SchemaForm ref={answer} label="Answer" schema={asked} />
    </AnswerForm>
  );
}
