// Notices that lead somewhere: to a run's failed calls, and to its forks.
import type { RunPage } from "@reprise/contracts";
import { revealHidden } from "@reprise/review";
import { callStatusesOf, type RunState, targetOf } from "@reprise/run";
import { GitBranch } from "lucide-react";
import type { ReactNode } from "react";
import { RUNS } from "../../api/activity.ts";
import { path } from "../../api/http.ts";
import { useGet } from "../../api/use-get.ts";
import { selectionOfCall } from "../../features/plan/progress.ts";
import type { Selection } from "../../features/plan/selection.ts";
import { RunLink } from "../../features/runs/run-link.tsx";
import { ToolName } from "../../features/tools/tool-name.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import { formatCount, formatNumber } from "../../ui/text/format.ts";
import styles from "./run.module.css";

const FAILED_CALLS_MAX = 5;

interface FailedCallsProps {
  readonly state: RunState;
  readonly onSelect: (selection: Selection) => void;
}

export function FailedCalls({ state, onSelect }: FailedCallsProps): ReactNode {
  const statuses = callStatusesOf(state);
  const failed = [...state.calls.values()].filter(
    ({ id, from }) => statuses.get(id) === "failed" || from === "unsent",
  );
  if (failed.length === 0) return null;
  const more = failed.length - FAILED_CALLS_MAX;
  return (
    <Notice tone="warning">
      <div className={styles.links}>
        {formatNumber(failed.length)} of {formatCount(state.calls.size, "call")} failed:
        {more > 0 && <span className="muted">{formatNumber(more)} earlier, and</span>}
        {failed.slice(-FAILED_CALLS_MAX).map((call) => (
          <button
            key={call.id}
            type="button"
            className="truncate"
            onClick={() => onSelect(selectionOfCall(call))}
          >
            <ToolName id={call.tool} /> {revealHidden(targetOf(call.args))}
          </button>
        ))}
      </div>
    </Notice>
  );
}

export function Forks({ run }: { run: string }): ReactNode {
  const forks = useGet<RunPage>(RUNS, path`/v1/runs?forkOf=${run}`).data?.runs ?? [];
  if (forks.length === 0) return null;
  return (
    <Notice icon={GitBranch}>
      <div className={styles.links}>
        This run was forked as
        {forks.map(({ id }) => (
          <RunLink key={id} id={id} />
        ))}
      </div>
    </Notice>
  );
}
