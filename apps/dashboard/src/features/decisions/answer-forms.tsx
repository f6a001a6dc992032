// One form for each answer that needs more than a click.
import { type Answer, type Decision, isLikeThis, mayBeReads } from "@reprise/contracts";
import { blankOf } from "@reprise/schema";
import { isJsonObject, type JsonObject } from "@reprise/util/json";
import { type ReactNode, useMemo, useState } from "react";
import { Field } from "../../ui/controls/field.tsx";
import { InputError, parseJson } from "../../ui/controls/parse-json.ts";
import { revealHidden } from "../../ui/text/reveal-hidden.ts";
import { AnswerForm, type AnswerProps } from "./answer-form.tsx";
import styles from "./decision.module.css";
import { LikeThis } from "./like-this.tsx";
import { answerOf, fieldsOf } from "./question-fields.ts";
import { QuestionInput } from "./question-inputs.tsx";

const REASON_CHARS_MAX = 2000;
const EDITOR_ROWS_MAX = 14;

export interface FormProps extends AnswerProps {
  readonly decision: Decision;
  readonly isFork?: boolean;
  readonly onCancel?: () => void;
}

const AFTER_REJECTION: Readonly<Record<Decision["kind"], string>> = {
  approval: "Nothing is sent. The program gets a PermissionError with this reason.",
  question: "The program gets a PermissionError with this reason, and no answer.",
  checkpoint: "The run is aborted, and its undos are run.",
  repeat: "Nothing is sent. The program gets a PermissionError with this reason.",
  in_doubt: "The run fails with InDoubtError, and the write is not sent again.",
};

const reasonIn = (form: FormData): string | undefined => String(form.get("reason")).trim() || undefined;

function Reason({ hint, autoFocus }: { hint?: string; autoFocus?: boolean }): ReactNode {
  return (
    <Field label="Reason (optional)" hint={hint}>
      <input name="reason" maxLength={REASON_CHARS_MAX} autoComplete="off" autoFocus={autoFocus} />
    </Field>
  );
}

export function RejectForm({ decision, ...rest }: FormProps): ReactNode {
  return (
    <AnswerForm
      {...rest}
      isDanger
      submitLabel="Reject"
      read={(form) => ({ action: "reject", reason: reasonIn(form) })}
    >
      <Reason hint={AFTER_REJECTION[decision.kind]} autoFocus />
    </AnswerForm>
  );
}

export function EditForm({ decision: { calls = [] }, ...rest }: FormProps): ReactNode {
  const labelOf = (index: number): string =>
    calls.length > 1 ? `Arguments of call ${index + 1}` : "Arguments";
  const argsOf = (text: FormDataEntryValue, index: number): JsonObject => {
    const args = parseJson(String(text), labelOf(index));
    if (!isJsonObject(args)) throw new InputError(`${labelOf(index)}: they must be an object.`);
    return args;
  };
  const read = (form: FormData): Answer => ({
    action: "approve",
    args: form.getAll("args").map(argsOf),
    reason: reasonIn(form),
  });
  return (
    <AnswerForm {...rest} submitLabel="Approve as edited" read={read}>
      {calls.map(({ id, args }, index) => {
        const text = revealHidden(JSON.stringify(args, null, 2));
        const rows = Math.min(text.split("\n").length + 1, EDITOR_ROWS_MAX);
        return (
          <Field key={id} label={labelOf(index)}>
            <textarea
              name="args"
              className={styles.editor}
              rows={rows}
              defaultValue={text}
              spellCheck={false}
              autoFocus={index === 0}
            />
          </Field>
        );
      })}
      <Reason />
    </AnswerForm>
  );
}

export function GrantForm({ decision, isFork, ...rest }: FormProps): ReactNode {
  const { calls = [] } = decision;
  const rules = isFork ? undefined : decision.likeThis;
  const [remember, setRemember] = useState<Answer["remember"]>();
  const tools = [...new Set(calls.map(({ tool }) => tool))].join(", ");
  const read = (form: FormData): Answer => ({
    action: "approve",
    reason: reasonIn(form),
    ...(remember ? { remember } : { grant: Number(form.get("grant")) }),
  });
  const reach = (value: Answer["remember"], label: string): ReactNode => (
    <label>
      <input type="radio" name="reach" checked={remember === value} onChange={() => setRemember(value)} />
      {label}
    </label>
  );
  return (
    <AnswerForm {...rest} submitLabel="Approve and grant" read={read}>
      <fieldset className={styles.options}>
        <legend>Stop asking about {tools}</legend>
        {reach(undefined, "For some more calls in this run")}
        {rules && reach("calls_like_this_for_an_hour", "For calls like this, for an hour")}
        {rules && reach("calls_like_this", "For calls like this, for good")}
        {!isFork && reach("always_allow", "In all later runs")}
        {!isFork && mayBeReads(decision) && reach("read_only", "In all later runs: it only reads")}
        {rules && isLikeThis(remember) && <LikeThis rules={rules} />}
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
  const read = (form: FormData): Answer => ({
    action: "resolve",
    value: parseJson(String(form.get("value")), "The result"),
    reason: reasonIn(form),
  });
  return (
    <AnswerForm {...rest} submitLabel="Go on with this result" read={read}>
      <Field label="The result, as JSON" hint="The program gets this as if the tool had returned it.">
        <textarea
          name="value"
          className={styles.editor}
          rows={3}
          defaultValue={JSON.stringify(blankOf(decision.schema), null, 2)}
          spellCheck={false}
          autoFocus
        />
      </Field>
      <Reason />
    </AnswerForm>
  );
}

export function QuestionForm({ decision, ...rest }: FormProps & { others: ReactNode }): ReactNode {
  const fields = useMemo(() => fieldsOf(decision), [decision]);
  const read = (form: FormData): Answer => ({
    action: "answer",
    value: answerOf(fields, (index) => form.getAll(`field-${index}`).map(String)),
  });
  return (
    <AnswerForm {...rest} submitLabel="Answer" read={read}>
      {fields.map((field, index) => (
        <QuestionInput key={index} field={field} name={`field-${index}`} />
      ))}
    </AnswerForm>
  );
}
