import type { CallSite, Decision, PendingDecision, PlannedStep, ShownCall } from "@reprise/contracts";
import { type ReactNode, useState } from "react";
import { CodeView } from "../../ui/code/code-view.tsx";
import { JsonView } from "../../ui/code/json-view.tsx";
import { Button } from "../../ui/controls/button.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import { formatCount } from "../../ui/text/format.ts";
import { ToolName } from "../tools/tool-name.tsx";
import { ChangedReadView } from "./changed-read.tsx";
import styles from "./decision.module.css";
import { EarlierWrites } from "./earlier-writes.tsx";

const CALLS_AT_FIRST = 5;
const CALLS_PER_STEP = 100;

function originOf({ line }: ShownCall, site: CallSite | undefined): string | undefined {
  if (site?.capability) return `in the capability ${site.capability}`;
  if (site?.task) return `in the task ${site.task}`;
  return line === undefined ? undefined : `at line ${line}`;
}

function Call({
  call,
  site,
  showsCode,
}: {
  call: ShownCall;
  site?: CallSite;
  showsCode: boolean;
}): ReactNode {
  const excerpt = showsCode ? site?.excerpt : undefined;
  return (
    <div className={styles.call}>
      <p className={styles.caption}>
        <ToolName id={call.tool} /> <span className="muted">{originOf(call, site)}</span>
      </p>
      <div className={styles.panes}>
        <JsonView value={call.args} label={`Arguments of ${call.tool}`} />
        {excerpt && (
          <CodeView
            code={excerpt.lines.join("\n")}
            firstLine={excerpt.firstLine}
            marked={call.line}
            label="The code that makes the call"
          />
        )}
      </div>
    </div>
  );
}

function ShownCalls({
  calls,
  sites = [],
}: {
  calls: readonly ShownCall[];
  sites?: readonly CallSite[];
}): ReactNode {
  const [count, setCount] = useState(CALLS_AT_FIRST);
  const shown = calls.slice(0, count);
  const hidden = calls.length - shown.length;
  return (
    <>
      {shown.map((call, index) => (
        <Call
          key={call.id}
          call={call}
          site={sites[index]}
          showsCode={call.line !== calls[index - 1]?.line}
        />
      ))}
      {hidden > 0 && (
        <Button onClick={() => setCount(count + CALLS_PER_STEP)}>
          Show {hidden > CALLS_PER_STEP && `${CALLS_PER_STEP} of `}
          {formatCount(hidden, "more call")}
        </Button>
      )}
    </>
  );
}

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

/** All that someone needs to know to decide. */
export function DecisionDetails(props: { decision: Decision } & Partial<PendingDecision>): ReactNode {
  const { decision, sites, unasked = [], starting = [] } = props;
  const { kind, reason, calls = [], upcoming = [], changes = [], layer } = decision;
  return (
    <>
      {kind === "in_doubt" ? (
        <Notice tone="warning">
          <p>
            <strong>This write was sent, but no answer came back, so it may or may not have happened.</strong>
          </p>
          <p>Reprise never sends it again unasked. Look in the other system, then say what you found.</p>
          {reason && <p>Cause: {reason}</p>}
        </Notice>
      ) : (
        reason && <Notice tone="warning">{reason}</Notice>
      )}
      {changes.map((change, index) => (
        <ChangedReadView key={index} change={change} />
      ))}
      <ShownCalls calls={calls} sites={sites} />
      {decision.repeats && <EarlierWrites writes={decision.repeats.slice(0, CALLS_AT_FIRST)} />}
      {layer && Object.keys(layer.results).length > 0 && (
        <div className={styles.call}>
          <p className={`muted ${styles.caption}`}>Finished since the last checkpoint</p>
          <JsonView value={layer.results} label="Results so far" />
        </div>
      )}
      <Steps label="About to start" steps={starting} />
      <Steps label="Will ask next about" steps={upcoming} />
      {!layer && <Steps label="May follow without asking" steps={unasked} />}
    </>
  );
}
