import type { Preview, PreviewedCall } from "@reprise/contracts";
import { numbering, reviewCall, summaryOf } from "@reprise/review";
import type { ReactNode } from "react";
import { CallList } from "../../features/decisions/call-list.tsx";
import { CallView } from "../../features/decisions/call-view.tsx";
import { Badge } from "../../ui/feedback/badge.tsx";
import { Notice } from "../../ui/feedback/states.tsx";

/** What a program would do. */
export function DryRun({ preview }: { preview: Preview }): ReactNode {
  const { calls, others, undos, incomplete, error } = preview;
  const numberOf = numbering([...calls, ...others]);
  const list = (listed: readonly PreviewedCall[], title?: string): ReactNode => (
    <>
      {title && listed.length > 0 && <h3>{title}</h3>}
      <CallList calls={listed}>
        {(call) => (
          <CallView
            key={call.id}
            call={reviewCall(call, numberOf)}
            isNumbered={listed !== undos}
            control={call.gated && <Badge tone="warning">Needs approval</Badge>}
          />
        )}
      </CallList>
    </>
  );
  return (
    <>
      <p role="status">
        The dry run sent no write. It found <strong>{summaryOf(calls) || "none"}</strong>.
      </p>
      {error && (
        <Notice tone="danger">
          The program would fail{error.line !== undefined && ` at line ${error.line}`}. {error.name}:{" "}
          {error.message}
        </Notice>
      )}
      {incomplete && !error && (
        <Notice tone="warning">
          It is incomplete. {incomplete.message}{" "}
          {incomplete.possibleError &&
            `It met an error that the run may not: ${incomplete.possibleError.message}`}
        </Notice>
      )}
      {list(calls)}
      {list(others, "Reads that could not be made yet")}
      {list(undos, "Undos, if the run fails")}
    </>
  );
}
