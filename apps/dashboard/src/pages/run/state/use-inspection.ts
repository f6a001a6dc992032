import type { Plan } from "@reprise/contracts";
import { useMemo } from "react";
import { type PlanProgress, progressOf } from "../../../features/plan/progress.ts";
import { type Highlight, highlightOf, type Selection } from "../../../features/plan/selection.ts";
import type { Journal } from "./journal.ts";
import { type Span, spansOf, withStatuses } from "./spans.ts";

export interface Inspection {
  readonly journal: Journal;
  readonly spans: readonly Span[];
  readonly plan: Plan | undefined;
  readonly progress: PlanProgress | undefined;
  readonly selection: Selection | undefined;
  readonly highlight: Highlight;
  readonly onSelect: (selection: Selection) => void;
}

/** Fused tasks, and the code of a task list, have a row in the timeline. Calls have their own. */
function codeTasksOf(plan: Plan | undefined): Map<string, string> {
  const isList = plan?.program.kind === "tasks";
  const tasks =
    plan?.physical.tasks.filter(({ kind, fusionPattern }) => kind === "code" && (isList || fusionPattern)) ??
    [];
  return new Map(
    tasks.map(({ id, fusedFrom, logicalTools }) => [
      id,
      (isList ? fusedFrom : logicalTools.map((tool) => tool.replace(/^code:/, ""))).join(", "),
    ]),
  );
}

/** All that the panels of a run's page work out from its journal. */
export function useInspection(
  journal: Journal,
  plan: Plan | undefined,
  selection: Selection | undefined,
  onSelect: (selection: Selection) => void,
): Inspection {
  const { events, state } = journal;
  const timed = useMemo(() => spansOf(events, codeTasksOf(plan)), [events, plan]);
  const progress = useMemo(() => {
    const times = new Map(timed.map(({ id, durationMs }) => [id, durationMs]));
    return plan && progressOf(plan, state, (call) => times.get(call));
  }, [plan, state, timed]);
  const spans = useMemo(() => withStatuses(timed, state, progress), [timed, state, progress]);
  const highlight = useMemo(() => highlightOf(plan, selection), [plan, selection]);
  return { journal, spans, plan, progress, selection, highlight, onSelect };
}
