import type { Answer } from "@reprise/contracts";
import { type KeyboardEvent, type ReactNode, type SubmitEvent, useState } from "react";
import { Button } from "../../ui/controls/button.tsx";
import { InputError } from "../../ui/controls/parse-json.ts";
import { Notice } from "../../ui/feedback/states.tsx";

export interface AnswerProps {
  readonly onAnswer: (answer: Answer) => void;
  readonly isBusy: boolean;
}

interface AnswerFormProps extends AnswerProps {
  readonly submitLabel: string;
  readonly isDanger?: boolean;
  /** May throw `InputError`. */
  readonly read: (form: FormData) => Answer;
  readonly onCancel?: () => void;
  /** Buttons beside the one that submits. */
  readonly others?: ReactNode;
  readonly children: ReactNode;
}

export function AnswerForm(props: AnswerFormProps): ReactNode {
  const { submitLabel, isDanger, read, onAnswer, isBusy, onCancel, others, children } = props;
  const [fault, setFault] = useState<string>();
  const submit = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    setFault(undefined);
    try {
      if (!isBusy) onAnswer(read(new FormData(event.currentTarget)));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      setFault(error.message);
    }
  };
  const onKeyDown = (event: KeyboardEvent<HTMLFormElement>): void => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
    else if (event.key === "Escape" && onCancel) onCancel();
    else return;
    event.preventDefault();
  };
  return (
    <form className="stack" onSubmit={submit} onKeyDown={onKeyDown}>
      {children}
      {fault && <Notice tone="danger">{fault}</Notice>}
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
    </form>
  );
}
