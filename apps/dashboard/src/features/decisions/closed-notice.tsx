import { type DecisionStatus, nameOf } from "@reprise/contracts";
import { revealInLine } from "@reprise/review";
import type { ReactNode } from "react";
import { path } from "../../api/http.ts";
import { useGet } from "../../api/use-get.ts";
import { JsonView } from "../../ui/code/json-view.tsx";
import { Button } from "../../ui/controls/button.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import { ACTION_WORDS } from "./decision-kinds.ts";

function whatHappened(status: DecisionStatus | undefined): string {
  if (!status || status.status === "open") return "This no longer waits for an answer.";
  if (status.status === "withdrawn") return `This was withdrawn: ${status.reason}`;
  const { by, answer } = status;
  if (!by) return "This has expired, which counts as a rejection.";
  const how = `${ACTION_WORDS[answer.action]}${answer.args ? " as edited" : ""}`;
  return `${how} by ${nameOf(by)}${answer.reason ? `: ${answer.reason}` : "."}`;
}

interface ClosedNoticeProps {
  readonly run: string;
  readonly decision: string;
  readonly onDismiss: () => void;
}

/** Who closed a decision from elsewhere, and how. */
export function ClosedNotice({ run, decision, onDismiss }: ClosedNoticeProps): ReactNode {
  const { data: status } = useGet<DecisionStatus>(
    "closed decisions",
    path`/v1/runs/${run}/decisions/${decision}`,
  );
  const given = status?.status === "resolved" ? (status.answer.args ?? status.answer.value) : undefined;
  return (
    <>
      <Notice>{revealInLine(whatHappened(status))}</Notice>
      {given !== undefined && <JsonView value={given} label="The answer that was given" />}
      <div>
        <Button onClick={onDismiss}>Dismiss</Button>
      </div>
    </>
  );
}
