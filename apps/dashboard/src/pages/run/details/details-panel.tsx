import type { Plan } from "@reprise/contracts";
import { searchesOf } from "@reprise/run";
import { type ReactNode, useMemo } from "react";
import { Tabs } from "../../../ui/controls/tabs.tsx";
import { Card } from "../../../ui/layout/card.tsx";
import type { Journal } from "../state/journal.ts";
import type { Inspection } from "../state/use-inspection.ts";
import { ChangesTab } from "./changes-tab.tsx";
import styles from "./details.module.css";
import { Decisions, Entries, Logs, PlanVersions } from "./history-tabs.tsx";
import { ResultTab } from "./result-tab.tsx";
import { SelectionDetails } from "./selection-details.tsx";

export type DetailsTab = "result" | "changes" | "selection" | "logs" | "decisions" | "plans" | "journal";

interface DetailsPanelProps {
  readonly inspection: Inspection;
  /** Also the entries after the one that is shown. */
  readonly whole: Journal;
  readonly tab: DetailsTab;
  readonly onTab: (tab: DetailsTab) => void;
  readonly onRewind: (entry: number) => void;
  readonly onShowPlan: (plan: Plan | undefined) => void;
  readonly resize: ReactNode;
}

export function DetailsPanel({
  inspection,
  whole,
  tab,
  onTab,
  onRewind,
  onShowPlan,
  resize,
}: DetailsPanelProps): ReactNode {
  const { journal, plan } = inspection;
  const { state } = journal;
  const searches = useMemo(() => searchesOf(journal.events), [journal]);
  const tabs = [
    { id: "result", label: "Result" },
    { id: "changes", label: "Changes" },
    { id: "selection", label: "Selection" },
    { id: "logs", label: "Logs", count: state.logs.size },
    { id: "decisions", label: "Decisions", count: state.decisions.size },
    {
      id: "plans",
      label: "Plans",
      count: (state.plans.length > 1 ? state.plans.length : 0) + searches.length,
    },
    { id: "journal", label: "Journal" },
  ] as const;
  return (
    <Card isFlush className={styles.panel}>
      <Tabs label="Details" choices={tabs} value={tab} onChange={onTab}>
        {tab === "result" && <ResultTab state={state} />}
        {tab === "changes" && <ChangesTab {...inspection} />}
        {tab === "selection" && <SelectionDetails {...inspection} />}
        {tab === "logs" && <Logs state={state} />}
        {tab === "decisions" && <Decisions state={state} />}
        {tab === "plans" && (
          <PlanVersions journal={journal} searches={searches} shown={plan} onShow={onShowPlan} />
        )}
        {tab === "journal" && (
          <Entries journal={whole} entry={journal.events.length - 1} onRewind={onRewind} />
        )}
      </Tabs>
      <span className={styles.resize}>{resize}</span>
    </Card>
  );
}
