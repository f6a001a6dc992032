import type { Plan } from "@reprise/contracts";
import { endsAsOf, type RunState, statusOf } from "@reprise/run";
import { Workflow } from "lucide-react";
import { type ReactNode, useCallback, useDeferredValue, useMemo, useState } from "react";
import { useParams } from "react-router";
import { ApiError } from "../../api/http.ts";
import { DecisionCards } from "../../features/decisions/decision-cards.tsx";
import { PlanGraph } from "../../features/plan/plan-graph.tsx";
import type { Selection } from "../../features/plan/selection.ts";
import { runName, shortId } from "../../features/runs/run-name.ts";
import { StatusBadge } from "../../features/runs/status-badge.tsx";
import { CopyButton } from "../../ui/controls/button.tsx";
import { Empty, Failure, Loading } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { Page } from "../../ui/layout/page.tsx";
import { DetailsPanel, type DetailsTab } from "./details/details-panel.tsx";
import { JournalSlider } from "./journal-slider.tsx";
import { listingOf } from "./listing.ts";
import { RunActions } from "./run-actions.tsx";
import { forkPoints } from "./run-dialogs.tsx";
import { FailedCalls, Forks } from "./run-links.tsx";
import { RunFacts, RunNotices } from "./run-summary.tsx";
import styles from "./run.module.css";
import { SourcePanel } from "./source-panel.tsx";
import { type Journal, rewind } from "./state/journal.ts";
import { type Inspection, useInspection } from "./state/use-inspection.ts";
import { useJournal } from "./state/use-journal.ts";
import { TimelinePanel } from "./timeline/timeline-panel.tsx";
import { UnknownRun } from "./unknown-run.tsx";
import { useEnlargedPanel } from "./use-enlarged-panel.tsx";

function PlanPanel(props: Inspection & { resize: ReactNode }): ReactNode {
  const {
    journal: { state },
    plan,
    progress,
    highlight,
    onSelect,
    resize,
  } = props;
  const version = state.plans.findIndex((it) => it === plan) + 1;
  return (
    <Card isFlush className={styles.plan}>
      {plan ? (
        <PlanGraph
          title={state.plans.length > 1 ? `Plan ${version}` : "Plan"}
          actions={resize}
          {...{ plan, progress, highlight, onSelect }}
        />
      ) : (
        <Empty icon={Workflow} title={state.outcome ? "No plan" : "No plan yet"}>
          {state.outcome
            ? "The run ended before its program was compiled."
            : "The program is queued or being compiled."}
        </Empty>
      )}
    </Card>
  );
}

function Identity({ state }: { state: RunState }): ReactNode {
  const { run } = state.submission;
  return (
    <div className={styles.identity}>
      <span role="status" aria-label="Status of the run">
        <StatusBadge run={{ status: statusOf(state), paused: state.isPaused, endsAs: endsAsOf(state) }} />
      </span>
      <code title={run}>{shortId(run)}</code>
      <CopyButton text={run} label="Copy the id" />
    </div>
  );
}

function Run({ whole }: { whole: Journal }): ReactNode {
  const [entry, setEntry] = useState<number>();
  const [selection, setSelection] = useState<Selection>();
  const [tab, setTab] = useState<DetailsTab>("result");
  const [olderPlan, setOlderPlan] = useState<Plan>();
  const [large, resizeButton] = useEnlargedPanel();
  const onRewind = (to: number | undefined): void =>
    setEntry(to === whole.events.length - 1 ? undefined : to);
  const onSelect = useCallback((picked: Selection): void => {
    setSelection(picked);
    setTab("selection");
  }, []);

  // The slider's thumb moves at once, and the panels follow as fast as they can.
  const shownEntry = useDeferredValue(entry);
  const journal = useMemo(() => rewind(whole, shownEntry ?? Infinity), [whole, shownEntry]);
  const { state } = journal;
  const { run, intent, source } = state.submission;
  const plan = state.plans.find((it) => it === olderPlan) ?? state.plans.at(-1);
  const inspection = useInspection(journal, plan, selection, onSelect);
  const listing = useMemo(() => listingOf(plan?.program ?? source, plan?.logical), [plan, source]);
  const isLive = journal === whole && state.endedAt === undefined;
  const error = state.outcome?.status === "failed" ? state.outcome.error : undefined;

  return (
    <Page title={runName(run, intent)} width="full" actions={<RunActions state={whole.state} />}>
      <div className={styles.summary}>
        <Identity state={state} />
        <RunFacts state={state} plan={plan} isLive={isLive} />
      </div>
      {/* These stay as they are now, so that the page does not jump under the slider. */}
      <RunNotices state={whole.state} />
      <FailedCalls state={whole.state} onSelect={onSelect} />
      {forkPoints(whole.state).length > 0 && <Forks run={run} />}
      <DecisionCards open={[...whole.state.openDecisions.values()].map((decision) => ({ run, decision }))} />
      <div className={styles.panels} data-large={large}>
        <PlanPanel {...inspection} resize={resizeButton("plan")} />
        <SourcePanel
          {...inspection}
          listing={listing}
          errorLine={error?.task === undefined ? error?.line : listing.places.get(error.task)?.first}
        />
        <TimelinePanel {...inspection} isLive={isLive} resize={resizeButton("timeline")} />
        <DetailsPanel
          inspection={inspection}
          whole={whole}
          tab={tab}
          onTab={setTab}
          onRewind={onRewind}
          onShowPlan={setOlderPlan}
          resize={resizeButton("details")}
        />
      </div>
      <JournalSlider journal={whole} entry={entry} onChange={onRewind} />
    </Page>
  );
}

function FollowedRun({ run }: { run: string }): ReactNode {
  const { journal, error } = useJournal(run);
  if (journal) return <Run whole={journal} />;
  const isUnknown = error instanceof ApiError && error.code === "not_found";
  return (
    <Page title={runName(run, undefined)} width="full">
      {error ? isUnknown ? <UnknownRun run={run} error={error} /> : <Failure error={error} /> : <Loading />}
    </Page>
  );
}

export function RunPage(): ReactNode {
  const { run = "" } = useParams();
  return <FollowedRun key={run} run={run} />;
}
