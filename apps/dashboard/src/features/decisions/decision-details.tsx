import type { Decision, PendingDecision, PlannedStep } from "@reprise/contracts";
import type { Review } from "@reprise/review";
import type { ReactNode } from "react";
import { JsonView } from "../../ui/code/json-view.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import { RelativeTime } from "../../ui/text/time.tsx";
import { ToolName } from "../tools/tool-name.tsx";
import { CallList, CALLS_AT_FIRST } from "./call-list.tsx";
import { CallView } from "./call-view.tsx";
import styles from "./calls.module.css";
import { DiffView } from "./diff-view.tsx";
import { EarlierWrites } from "./earlier-writes.tsx";
import { IncludeCall, type Selection } from "./include-call.tsx";

function Steps({ label, steps }: { label: string; steps: readonly PlannedStep[] }): ReactNode {
  if (steps.length === 0) return null;
  return (
    <div role="group" aria-label={label} className={`row ${styles.caption}`}>
      <span className="muted">{label}</span>
      {steps.map(({ tool, line }, index) => (
        <span key={index} className={styles.upcoming}>
          <ToolName id={tool} /> {line !== undefined && <span className="muted">line {line}</span>}
        </span>
      ))}
    </div>
  );
}

function Doubt({ sentAt, reason }: Pick<Decision, "sentAt" | "reason">): ReactNode {
  return (
    <Notice tone="warning">
      <p>
        <strong>This write was sent, but no answer came back, so it may or may not have happened.</strong>
      </p>
      <p>Reprise never sends it again unasked. Look in the other system, then say what you found.</p>
      {sentAt !== undefined && (
        <p>
          Sent: {new Date(sentAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" })},{" "}
          <RelativeTime at={sentAt} />
        </p>
      )}
      {reason && <p>Cause: {reason}</p>}
    </Notice>
  );
}

interface DecisionDetailsProps extends Partial<Pick<PendingDecision, "sites" | "unasked" | "starting">> {
  readonly review: Review;
  /** Calls are left out of a preview, so there is none without one. */
  readonly selection?: Selection | undefined;
}

/** What a decision itself is about. Without a preview, it adds what the plan shows is to come. */
export function DecisionDetails({
  review,
  selection,
  sites = [],
  unasked = [],
  starting = [],
}: DecisionDetailsProps): ReactNode {
  const { decision, undo, reason, changedReads, own, following, preview } = review;
  const { kind, upcoming = [], layer, repeats, sentAt } = decision;
  const isNumbered = own.length + following.length + review.unasked.length > 1;
  return (
    <>
      {undo && <Notice tone="violet">{undo}</Notice>}
      {kind === "in_doubt" ? (
        <Doubt sentAt={sentAt} reason={reason} />
      ) : (
        reason && <Notice tone="warning">{reason}</Notice>
      )}
      {changedReads.map(({ tool, target, lines }, index) => (
        <div key={index} className={styles.call}>
          <p className={styles.caption}>
            <ToolName id={tool} /> <code>{target}</code> <span className="muted">has changed</span>
          </p>
          <DiffView lines={lines} label={`Change in ${tool}`} />
        </div>
      ))}
      <CallList calls={own}>
        {(call, index) => (
          <CallView
            key={call.id}
            call={call}
            isNumbered={isNumbered}
            control={selection && own.length > 1 && <IncludeCall call={call} {...selection} />}
            site={sites[index]}
            showsCode={call.line !== own[index - 1]?.line}
          />
        )}
      </CallList>
      {repeats && <EarlierWrites writes={repeats.slice(0, CALLS_AT_FIRST)} />}
      {layer && Object.keys(layer.results).length > 0 && (
        <div className={styles.call}>
          <p className={`muted ${styles.caption}`}>Finished since the last checkpoint</p>
          <JsonView value={layer.results} label="Results so far" />
        </div>
      )}
      <Steps label="About to start" steps={starting} />
      {!preview && <Steps label="Will ask next about" steps={upcoming} />}
      {!preview && !layer && <Steps label="May follow without asking" steps={unasked} />}
    </>
  );
}
