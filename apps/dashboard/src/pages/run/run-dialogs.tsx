import type { Answer, ReplayReport, RunView } from "@reprise/contracts";
import type { DecisionState, RunState } from "@reprise/run";
import { reviewOf } from "@reprise/review";
import { useMutation, useQuery } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { path, post } from "../../api/http.ts";
import { AnswerControls } from "../../features/decisions/answer-controls.tsx";
import { Reason } from "../../features/decisions/answer-form.tsx";
import { DecisionDetails } from "../../features/decisions/decision-details.tsx";
import { JsonView } from "../../ui/code/json-view.tsx";
import { Dialog } from "../../ui/dialogs/dialog.tsx";
import { type FieldText, FormDialog } from "../../ui/dialogs/form-dialog.tsx";
import { Loaded, Notice } from "../../ui/feedback/states.tsx";
import { Fact, Facts } from "../../ui/layout/card.tsx";
import { ForkChoices } from "./fork-choices.tsx";

interface RunDialogProps {
  readonly run: string;
  readonly onClose: () => void;
}

export function AbortDialog({ run, onClose }: RunDialogProps): ReactNode {
  const abort = (field: FieldText): Promise<unknown> =>
    post(path`/v1/runs/${run}/commands`, { type: "abort", reason: field("reason") || undefined });
  return (
    <FormDialog
      title="Abort this run?"
      submitLabel="Abort the run"
      isDangerous
      onSubmit={abort}
      onClose={onClose}
    >
      <p className="muted">
        The program stops at once. Writes in flight are awaited, and then its undos are run.
      </p>
      <Reason />
    </FormDialog>
  );
}

const SIGNATURES: Readonly<Record<ReplayReport["signature"], string>> = {
  own: "Valid, by this installation",
  foreign: "Valid, by another installation",
  invalid: "Invalid",
  none: "None: the run has not ended",
};

function Report({
  report: { matches, difference, signature, signedBy, result },
}: {
  report: ReplayReport;
}): ReactNode {
  return (
    <>
      {matches ? (
        <Notice tone="success" icon={ShieldCheck}>
          <strong>The replay matches.</strong> The hash chain holds, and the program did again what the
          journal says.
        </Notice>
      ) : (
        <Notice tone="danger">
          <strong>The replay does not match.</strong>{" "}
          {difference && `At entry ${difference.index}: ${difference.message}`}
        </Notice>
      )}
      <Facts>
        <Fact label="Signature">{SIGNATURES[signature]}</Fact>
        {signedBy && (
          <Fact label="Key fingerprint">
            <code>{signedBy}</code>
          </Fact>
        )}
      </Facts>
      {result !== undefined && <JsonView value={result} label="Result of the replay" />}
    </>
  );
}

export function ReplayDialog({ run, onClose }: RunDialogProps): ReactNode {
  const replay = useQuery({
    queryKey: ["replay", run],
    queryFn: () => post<ReplayReport>(path`/v1/runs/${run}/replay`, {}),
    gcTime: 0,
    staleTime: Infinity,
  });
  return (
    <Dialog title="Replay" onClose={onClose}>
      <p className="muted">The stored plan runs again on the recorded results. Nothing is called.</p>
      <Loaded query={replay}>{(report) => <Report report={report} />}</Loaded>
    </Dialog>
  );
}

/** The closed decisions, but for those that a server asked in mid-call and those of undos. */
export function forkPoints({ decisions, calls }: RunState): DecisionState[] {
  return [...decisions.values()]
    .filter(({ status }) => status !== "open")
    .filter(
      ({ decision: { askedBy = "", calls: shown } }) =>
        !calls.has(askedBy) && !shown?.some(({ id }) => calls.get(id)?.origin === "undo"),
    );
}

export function ForkDialog({ state, onClose }: { state: RunState; onClose: () => void }): ReactNode {
  const points = forkPoints(state);
  const [chosen, setChosen] = useState(points.length === 1 ? points[0]?.decision.id : undefined);
  const decision = points.find((point) => point.decision.id === chosen)?.decision;
  const review = decision && reviewOf({ run: state.submission.run, decision });
  const navigate = useNavigate();
  const forking = useMutation({
    mutationFn: (answer: Answer) =>
      post<RunView>(path`/v1/runs/${state.submission.run}/fork`, { ...answer, decision: chosen }),
    onSuccess: ({ id }) => navigate(path`/runs/${id}`),
  });
  return (
    <Dialog title="Fork this run" onClose={onClose}>
      <p className="muted">
        A new run shares this one's work up to a decision, and goes on with the answer that you give here. It
        makes real calls. It asks before it repeats one of this run's later writes, or builds on work that
        this run has undone.
      </p>
      <ForkChoices points={points} chosen={chosen} onChoose={setChosen} />
      {review && <DecisionDetails review={review} />}
      {review && (
        <AnswerControls
          key={review.decision.id}
          review={review}
          refusal={forking.error?.message}
          isFork
          isBusy={forking.isPending}
          onAnswer={forking.mutate}
        />
      )}
    </Dialog>
  );
}
