import type { CallSite } from "@reprise/contracts";
import type { ReviewedCall, ShownArgument } from "@reprise/review";
import { type ReactNode, useState } from "react";
import { CodeView } from "../../ui/code/code-view.tsx";
import code from "../../ui/code/code.module.css";
import { Button } from "../../ui/controls/button.tsx";
import { formatCount } from "../../ui/text/format.ts";
import { ToolName } from "../tools/tool-name.tsx";
import styles from "./calls.module.css";
import { DiffView } from "./diff-view.tsx";

const CHARS_AT_FIRST = 2000;

function Argument({ argument }: { argument: ShownArgument }): ReactNode {
  const { name, form, text, isInDiff, fromCalls } = argument;
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? text : text.slice(0, isInDiff ? 0 : CHARS_AT_FIRST);
  return (
    <div data-form={shown ? form : "inline"}>
      <dt className={code.property}>{name}</dt>
      <dd>
        {shown && <div className={styles.value}>{shown}</div>}
        {fromCalls.length > 0 && (
          <p className={styles.note}>Not known yet. It is filled in from call {fromCalls.join(" and ")}.</p>
        )}
        {shown.length < text.length && (
          <Button variant="ghost" onClick={() => setWhole(true)}>
            {isInDiff
              ? "As in the diff. Show it whole"
              : `Show ${formatCount(text.length - shown.length, "more character")}`}
          </Button>
        )}
      </dd>
    </div>
  );
}

function Change({ call: { change, difference, tool } }: { call: ReviewedCall }): ReactNode {
  return (
    <>
      {change?.lines.length === 0 && (
        <p className={styles.note}>It changes nothing in what {change.tool} gave.</p>
      )}
      {change && change.lines.length > 0 && <DiffView lines={change.lines} label={`Change by ${tool}`} />}
      {difference && (
        <>
          <p className={styles.note}>How it differs from the call that was approved ahead</p>
          <DiffView lines={difference} label="Difference from the preview" />
        </>
      )}
    </>
  );
}

function originOf({ line }: ReviewedCall, site: CallSite | undefined): string | undefined {
  if (site?.capability) return `in the capability ${site.capability}`;
  if (site?.task) return `in the task ${site.task}`;
  return line === undefined ? undefined : `at line ${line}`;
}

interface CallViewProps {
  readonly call: ReviewedCall;
  readonly isNumbered: boolean;
  readonly site?: CallSite | undefined;
  readonly showsCode?: boolean;
  /** A control at the end of its caption. */
  readonly control?: ReactNode;
}

export function CallView({ call, isNumbered, site, showsCode, control }: CallViewProps): ReactNode {
  const excerpt = showsCode ? site?.excerpt : undefined;
  return (
    <div className={styles.call}>
      <div className={styles.heading}>
        <p className={styles.caption}>
          {isNumbered && <span className="muted">{call.number}. </span>}
          <ToolName id={call.tool} /> <span className="muted">{originOf(call, site)}</span>
        </p>
        {control}
      </div>
      {call.asksAgain && <p className={styles.note}>It will ask when it is reached. {call.asksAgain}</p>}
      <div className={styles.panes}>
        <div className={styles.call}>
          <div
            role="group"
            aria-label={`Arguments of ${call.tool}`}
            className={`${code.code} ${styles.arguments}`}
          >
            {call.args.length === 0 ? (
              <span className="muted">No arguments</span>
            ) : (
              <dl>
                {call.args.map((argument) => (
                  <Argument key={argument.name} argument={argument} />
                ))}
              </dl>
            )}
          </div>
          <Change call={call} />
        </div>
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
