import type { Decision } from "@reprise/contracts";
import { Check, CheckCheck, Pencil, RotateCw, X } from "lucide-react";
import { type MouseEvent, type ReactNode, useRef, useState } from "react";
import { Button } from "../../ui/controls/button.tsx";
import { formatNumber } from "../../ui/text/format.ts";
import {
  EditForm,
  type FormProps,
  GrantForm,
  QuestionForm,
  RejectForm,
  ResolveForm,
  RetryForm,
  ReuseForm,
} from "./answer-forms.tsx";

const FORMS = {
  edit: { Form: EditForm, label: "Edit", icon: Pencil, key: "e" },
  grant: { Form: GrantForm, label: "Grant", icon: CheckCheck, key: "g" },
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

function approveLabel({ kind, calls = [] }: Decision): string {
  if (kind === "checkpoint") return "Continue";
  return calls.length > 1 ? `Approve all ${formatNumber(calls.length)}` : "Approve";
}

/** Every way to answer a decision. */
export function AnswerControls(props: FormProps): ReactNode {
  const { decision, onAnswer, isBusy } = props;
  const [open, setOpen] = useState<FormName>();
  const frame = useRef<HTMLDivElement>(null);
  const cancel = (): void => {
    setOpen(undefined);
    frame.current?.closest<HTMLElement>("article, dialog")?.focus();
  };
  // The second half of a double click may land on the decision that has moved up into this one's place.
  const approve = ({ detail }: MouseEvent): void => void (detail <= 1 && onAnswer({ action: "approve" }));
  const openers = OFFERED[decision.kind].map((name) => (
    <Button
      key={name}
      icon={FORMS[name].icon}
      variant={name === "reject" ? "danger" : "secondary"}
      aria-keyshortcuts={FORMS[name].key}
      disabled={isBusy}
      onClick={() => setOpen(name)}
    >
      {FORMS[name].label}
    </Button>
  ));
  const Form = open && FORMS[open].Form;
  return (
    <div ref={frame}>
      {Form ? (
        <Form {...props} onCancel={cancel} />
      ) : decision.kind === "question" ? (
        <QuestionForm {...props} others={openers} />
      ) : (
        <div className="row">
          {(decision.kind === "approval" || decision.kind === "checkpoint") && (
            <Button variant="primary" icon={Check} aria-keyshortcuts="a" isBusy={isBusy} onClick={approve}>
              {approveLabel(decision)}
            </Button>
          )}
          {openers}
        </div>
      )}
    </div>
  );
}
