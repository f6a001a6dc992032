import { approverWords, type ChangeEntry, type ChangeList, countWords } from "@reprise/contracts";
import { revealHidden } from "@reprise/review";
import { changesOf } from "@reprise/run";
import { PencilOff } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { PROGRESS } from "../../../features/plan/progress-icon.tsx";
import { selectionOfCall, statusOfCall } from "../../../features/plan/progress.ts";
import { ToolName } from "../../../features/tools/tool-name.tsx";
import { Badge } from "../../../ui/feedback/badge.tsx";
import { Empty } from "../../../ui/feedback/states.tsx";
import { formatNumber } from "../../../ui/text/format.ts";
import type { Inspection } from "../state/use-inspection.ts";
import styles from "./changes.module.css";
import details from "./details.module.css";
import { TabBody } from "./section.tsx";

const LISTED_MAX = 200;

function Row({ change, journal: { state }, onSelect }: Inspection & { change: ChangeEntry }): ReactNode {
  const { tool, target, approver, reason } = change;
  // An undo that has not had its turn is not yet a call.
  const call = state.calls.get(change.call);
  const { tone, icon, label } = PROGRESS[call ? statusOfCall(state, call) : "held"];
  const notes = [approver && approverWords(approver), reason].filter(Boolean).join(" · ");
  return (
    <button
      type="button"
      className={styles.change}
      disabled={!call}
      onClick={() => call && onSelect(selectionOfCall(call))}
    >
      <Badge tone={tone} icon={icon}>
        {label}
      </Badge>
      <span className={styles.what}>
        <ToolName id={tool} /> {revealHidden(target)}
      </span>
      <span className="muted">{revealHidden(notes)}</span>
    </button>
  );
}

function List({ title, list, ...inspection }: Inspection & { title: string; list: ChangeList }): ReactNode {
  if (list.total === 0) return null;
  const more = list.total - list.calls.length;
  return (
    <section aria-label={title} className={details.value}>
      <h3>
        {title}: {countWords(list)}
      </h3>
      <div className={details.items}>
        {list.calls.map((change) => (
          <Row key={change.call} change={change} {...inspection} />
        ))}
      </div>
      {more > 0 && <p className="muted">The timeline has the other {formatNumber(more)}.</p>}
    </section>
  );
}

export function ChangesTab(inspection: Inspection): ReactNode {
  const { state } = inspection.journal;
  const changes = useMemo(() => changesOf(state, LISTED_MAX), [state]);
  if (!changes) {
    return (
      <Empty icon={PencilOff} title="No writes">
        Each write is listed here, with what became of it and who allowed it.
      </Empty>
    );
  }
  return (
    <TabBody>
      <List title="Taken over" list={changes.takenOver} {...inspection} />
      <List title="Writes" list={changes.writes} {...inspection} />
      <List title="Undos" list={changes.undos} {...inspection} />
      <List title="Not sent" list={changes.unsent} {...inspection} />
    </TabBody>
  );
}
