import type { Answer, Decision } from "@reprise/contracts";
import { type KeyboardEvent, type ReactNode, type SubmitEvent, useState } from "react";
import { Button } from "../../ui/controls/button.tsx";
import { Field } from "../../ui/controls/field.tsx";
import { InputError } from "../../ui/controls/parse-json.ts";
import { Notice } from "../../ui/feedback/states.tsx";

const REASON_CHARS_MAX = 2000;

export interface AnswerProps {
  readonly onAnswer: (answer: Answer) => void;
  readonly isBusy: boolean;
  /** It has been answered elsewhere. What was typed stays, but cannot be sent. */
  readonly isClosed?: boolean;
  /** Why the gateway did not take the last answer. */
  readonly refusal?: string | undefined;
}

export interface FormProps extends AnswerProps {
  readonly decision: Decision;
  readonly isFork?: boolean;
  readonly onCancel?: () => void;
}

export const reasonIn = (form: FormData): string | undefined =>
  String(form.get("reason")).trim() || undefined;

export function Reason({ hint, autoFocus }: { hint?: string; autoFocus?: boolean }): ReactNode {
  return (
    <Field label="Reason (optional)" hint={hint}>
      <input name="reason" maxLength={REASON_CHARS_MAX} autoComplete="off" autoFocus={autoFocus} />
    </Field>
  );
}

interface AnswerFormProps extends AnswerProps {
  readonly submitLabel: string;
  readonly isDanger?: boolean;
  /** `read` checks the fields, and the browser must not. */
  readonly noValidate?: boolean;
  /** May throw `InputError`. */
  readonly read: (form: FormData) => Answer;
  readonly onCancel?: () => void;
  /** Buttons beside the one that submits. */
  readonly others?: ReactNode;
  readonly children: ReactNode;
}

export function AnswerForm(props: AnswerFormProps): ReactNode {
  const { submitLabel, isDanger, noValidate, read, others, children } = props;
  const { onAnswer, isBusy, isClosed, refusal, onCancel } = props;
  const [fault, setFault] = useState<string>();
  const submit = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    setFault(undefined);
    try {
      if (!isBusy && !isClosed) onAnswer(read(new FormData(event.currentTarget)));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      setFault(error.message);
    }
  };
  const onKeyDown = (event: KeyboardEvent<HTMLFormElement>): void => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey))
      event.currentTarget.querySelector<HTMLElement>("[type=submit]")?.click();
    else if (event.key === "Escape" && onCancel && !isClosed) onCancel();
    else return;
    event.preventDefault();
  };
  const complaint = fault ?? refusal;
  return (
    <form className="stack" noValidate={noValidate} onSubmit={submit} onKeyDown={onKeyDown}>
      {children}
      {complaint && <Notice tone="danger">{complaint}</Notice>}
      {!isClosed && (
        <div className="row">
          <Button type="submit" variant={isDanger ? "danger" : "primary"} isBusy={isBusy}>
            {submitLabel}
          </Button>
          {onCancel && (
            <Button variant="ghost" onClick={onCancel}>
              Cancel
            </Button>
          )}
          {others}
        </div>
      )}
    </form>
  );
}
