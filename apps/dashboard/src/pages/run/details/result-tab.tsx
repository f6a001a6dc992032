import { type RunState, stateViewOf, viewOf } from "@reprise/run";
import type { ReactNode } from "react";
import { TabBody, Value } from "./section.tsx";

const isBlank = (value: unknown): boolean =>
  value === null || value === undefined || (typeof value === "object" && Object.keys(value).length === 0);

/** What the run was given, and what it has to show. */
export function ResultTab({ state }: { state: RunState }): ReactNode {
  const { status, result, results, error } = viewOf(state);
  const { messages, context } = stateViewOf(state);
  const values = {
    "Results of the finished tasks": status === "completed" ? undefined : result,
    "Details of the error": error?.details,
    "Results of the latest calls": results,
    Arguments: state.submission.args,
    Messages: messages,
    Context: context,
  };
  return (
    <TabBody>
      {status === "completed" ? (
        <Value label="Result" value={result} />
      ) : (
        <p className="muted">
          {error ? "The run ended without a result." : "The result appears here when the run ends."}
        </p>
      )}
      {Object.entries(values).map(
        ([label, value]) => !isBlank(value) && <Value key={label} label={label} value={value} />,
      )}
    </TabBody>
  );
}
