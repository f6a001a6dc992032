import type { RunView } from "@reprise/contracts";
import { continuationView, isTakenOver, type RunState } from "@reprise/run";
import { Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { path } from "../../api/http.ts";
import { useGet } from "../../api/use-get.ts";
import { RunLink } from "../../features/runs/run-link.tsx";
import { listTools } from "../../features/tools/list-tools.ts";
import { Notice } from "../../ui/feedback/states.tsx";
import { formatNumber } from "../../ui/text/format.ts";

/** An ended run's journal cannot say what came after it, so the gateway is asked. */
function Successor({ run }: { run: string }): ReactNode {
  const continuedBy = useGet<RunView>("successor", path`/v1/runs/${run}`).data?.continuedBy;
  if (continuedBy === undefined) return null;
  return (
    <Notice icon={Wrench}>
      This run was continued by <RunLink id={continuedBy} />.
    </Notice>
  );
}

/** The run's place in a chain of mends. */
export function ContinuationNotices({ state }: { state: RunState }): ReactNode {
  const { continues, droppedWrites: dropped } = continuationView(state);
  const takenOver = [...state.calls.values()].filter(isTakenOver);
  const unlisted = dropped ? dropped.count - dropped.writes.length : 0;
  return (
    <>
      {continues !== undefined && (
        <Notice icon={Wrench}>
          This run continues <RunLink id={continues} />.
          {takenOver.length > 0 &&
            ` These writes were taken over, and not sent again: ${listTools(takenOver)}.`}
        </Notice>
      )}
      {dropped && (
        <Notice tone="warning">
          An earlier run made these writes, and this one did not: {listTools(dropped.writes)}
          {unlisted > 0 && ` and ${formatNumber(unlisted)} more`}.
        </Notice>
      )}
      {state.endedAt !== undefined && <Successor run={state.submission.run} />}
    </>
  );
}
