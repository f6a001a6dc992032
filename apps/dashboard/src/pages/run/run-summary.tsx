import { countWords, nameOf, type PlanView, undoWarning, writeWords } from "@reprise/contracts";
import { changesOf, type RunState, viewOf } from "@reprise/run";
import { type ReactNode, useMemo } from "react";
import { Link } from "react-router";
import { path } from "../../api/http.ts";
import { listTools } from "../../features/tools/list-tools.ts";
import { Notice } from "../../ui/feedback/states.tsx";
import { Fact, Facts } from "../../ui/layout/card.tsx";
import { formatDuration, formatInstant, formatNumber, formatPercent } from "../../ui/text/format.ts";
import { useNow } from "../../ui/text/time.tsx";
import { ContinuationNotices } from "./continuation-notices.tsx";
import { ForkNotice } from "./fork-notice.tsx";

interface RunFactsProps {
  readonly state: RunState;
  readonly plan: PlanView | undefined;
  readonly isLive: boolean;
}

export function RunFacts({ state, plan, isLive }: RunFactsProps): ReactNode {
  const { at, by, options, source } = state.submission;
  const now = useNow(isLive ? 1000 : undefined);
  const changes = useMemo(() => changesOf(state, 0), [state]);
  const reads = state.calls.count(({ effect, origin }) => effect === "read" && origin !== "undo");
  return (
    <Facts isInline>
      <Fact label="Started">{formatInstant(at)}</Fact>
      <Fact label="Duration">{formatDuration(Math.max(0, (isLive ? now : state.updatedAt) - at))}</Fact>
      <Fact label="Reads">{formatNumber(reads)}</Fact>
      <Fact label="Writes">{changes ? writeWords(changes) : "none"}</Fact>
      {changes && changes.undos.total > 0 && <Fact label="Undos">{countWords(changes.undos)}</Fact>}
      {plan && <Fact label="Fusion rate">{formatPercent(plan.fusionRate)}</Fact>}
      {source.kind === "capability" && state.usedCapabilities.length === 0 && (
        <Fact label="Capability">{source.name}</Fact>
      )}
      {state.usedCapabilities.map(({ name, version }) => (
        <Fact key={`${name} ${version}`} label="Capability">
          <Link to={path`/memory/capabilities/${name}`}>{name}</Link>, version {version}
        </Fact>
      ))}
      {options.mode !== "auto" && <Fact label="Mode">{options.mode}</Fact>}
      <Fact label="By">
        <span title={by.id}>{nameOf(by)}</span>
      </Fact>
    </Facts>
  );
}

/** What nobody who opens the run should miss. */
export function RunNotices({ state }: { state: RunState }): ReactNode {
  const { changes, error, forkOf, paused, doubtfulWrites, unsentWrites, editedCalls, warnings } =
    viewOf(state);
  const notUndone = changes && undoWarning(changes);
  return (
    <>
      {error && (
        <Notice tone={state.outcome?.status === "aborted" ? "neutral" : "danger"}>
          <strong>
            {error.name}
            {error.task !== undefined && ` in the task ${error.task}`}
            {error.line !== undefined && ` at line ${error.line}`}:
          </strong>{" "}
          {error.message}
        </Notice>
      )}
      {notUndone && <Notice tone="warning">{notUndone} See the tab Changes.</Notice>}
      {doubtfulWrites && (
        <Notice tone="warning">
          These writes were sent, and nobody knows whether they took effect: {listTools(doubtfulWrites)}.
          Check in the other system.
        </Notice>
      )}
      {unsentWrites && (
        <Notice tone="neutral">These writes were never sent: {listTools(unsentWrites)}.</Notice>
      )}
      {editedCalls && (
        <Notice tone="neutral">
          These calls were edited after the program made them: {listTools(editedCalls)}.
        </Notice>
      )}
      {warnings?.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
      {paused && (
        <Notice tone="warning">This run is paused. It sends nothing new until it is resumed.</Notice>
      )}
      <ContinuationNotices state={state} />
      {forkOf && <ForkNotice key={forkOf.run} forkOf={forkOf} />}
    </>
  );
}
