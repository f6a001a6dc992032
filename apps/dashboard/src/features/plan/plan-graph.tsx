import type { PlanView } from "@reprise/contracts";
import { ReactFlowProvider } from "@xyflow/react";
import { Workflow } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { Segmented } from "../../ui/controls/tabs.tsx";
import { Empty } from "../../ui/feedback/states.tsx";
import { formatCount } from "../../ui/text/format.ts";
import { diagramOf, type Level } from "./diagram.ts";
import { PlanCanvas } from "./plan-canvas.tsx";
import { CardStateContext } from "./plan-cards.tsx";
import styles from "./plan.module.css";
import type { PlanProgress } from "./progress.ts";
import type { Highlight, Selection } from "./selection.ts";

const LEVELS = [
  { id: "physical", label: "Physical" },
  { id: "logical", label: "Logical" },
] as const;

interface PlanGraphProps {
  readonly plan: PlanView;
  readonly title?: string;
  readonly actions?: ReactNode;
  readonly progress?: PlanProgress;
  readonly highlight?: Highlight;
  readonly onSelect?: (selection: Selection) => void;
}

/** Both levels of a plan. It fills a parent that is a flex column. */
export function PlanGraph({
  plan,
  title,
  actions,
  progress,
  highlight,
  onSelect,
}: PlanGraphProps): ReactNode {
  const [level, setLevel] = useState<Level>("physical");
  const [expanded, setExpanded] = useState<ReadonlySet<string>>(new Set());
  const [toggled, setToggled] = useState<string>();
  const diagram = useMemo(() => diagramOf(plan, level, expanded), [plan, level, expanded]);
  const cardState = useMemo(() => {
    const onToggle = (task: string): void => {
      setExpanded((before) => before.symmetricDifference(new Set([task])));
      setToggled(task);
    };
    return { progress, highlight, onSelect, onToggle };
  }, [progress, highlight, onSelect]);

  const [lit = toggled] = (level === "physical" ? highlight?.tasks : highlight?.nodes) ?? [];
  const operations = formatCount(plan.logical.nodes.filter((node) => node.executable).length, "operation");
  return (
    <div className={styles.graph} role="group" aria-label="Plan graph">
      <div className={styles.bar}>
        {title && <h2>{title}</h2>}
        <p className="muted truncate">
          {operations} in {formatCount(plan.physical.tasks.length, "task")}
        </p>
        <Segmented label="Level of the plan" choices={LEVELS} value={level} onChange={setLevel} />
        {actions}
      </div>
      {diagram.cards.length === 0 ? (
        <Empty icon={Workflow} title="Nothing to plan">
          This program calls no tool and has no operation.
        </Empty>
      ) : (
        <CardStateContext value={cardState}>
          <ReactFlowProvider>
            <PlanCanvas diagram={diagram} focus={lit} />
          </ReactFlowProvider>
        </CardStateContext>
      )}
    </div>
  );
}
