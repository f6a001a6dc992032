import { ChartNoAxesGantt, ZoomIn, ZoomOut } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { IconButton } from "../../../ui/controls/button.tsx";
import { Empty } from "../../../ui/feedback/states.tsx";
import { Card } from "../../../ui/layout/card.tsx";
import { VirtualList } from "../../../ui/layout/virtual-list.tsx";
import { formatCount } from "../../../ui/text/format.ts";
import { useNow } from "../../../ui/text/time.tsx";
import { packLanes } from "../state/lanes.ts";
import { extentOf, callIntervalsOf, type Span } from "../state/spans.ts";
import type { Inspection } from "../state/use-inspection.ts";
import { scaleOf } from "./scale.ts";
import { Axis, Overview, Row } from "./timeline-parts.tsx";
import styles from "./timeline.module.css";

/** With more rows than fit, all the calls are also drawn small, above them. */
const ROWS_WITHOUT_OVERVIEW_MAX = 10;
/** With more, the bars would be slivers, so the axis starts out following the rows in view. */
const ROWS_UNZOOMED_MAX = 60;

export function TimelinePanel(props: Inspection & { isLive: boolean; resize: ReactNode }): ReactNode {
  const { journal, spans, isLive, selection, highlight, onSelect, resize } = props;
  const { updatedAt, submission, isWaiting } = journal.state;
  const [inView, setInView] = useState({ first: 0, last: 0 });
  const [wantsZoom, setWantsZoom] = useState<boolean>();
  const clock = useNow(isLive ? (isWaiting ? 1000 : 250) : undefined);
  const now = isLive ? Math.max(clock, updatedAt) : updatedAt;
  const whole = useMemo(() => {
    const intervals = callIntervalsOf(spans, now);
    // The shared part of a fork is older than the fork.
    const from = Math.min(extentOf(spans, now).from, submission.at);
    return { from, lanes: packLanes(intervals), scale: scaleOf(intervals, { from, to: now }) };
  }, [spans, now, submission.at]);

  const isLong = spans.length > ROWS_WITHOUT_OVERVIEW_MAX;
  const isZoomed = isLong && (wantsZoom ?? spans.length > ROWS_UNZOOMED_MAX);
  const visible = spans.slice(inView.first, inView.last + 1);
  const window = isZoomed && visible.length > 0 ? extentOf(visible, now) : undefined;
  const scale = window ? scaleOf(callIntervalsOf(visible, now), window) : whole.scale;

  const picked = selection?.kind === "nodes" ? undefined : selection?.span;
  const isLit = ({ id, node = "", task = "" }: Span): boolean =>
    picked === undefined ? highlight.nodes.has(node) || highlight.tasks.has(task) : id === picked;
  const onPick = (row: number): void => {
    const { id, node, task } = spans[row]!;
    onSelect(task === undefined ? { kind: "span", span: id, node } : { kind: "task", task, span: id });
  };
  const picking = { active: spans.findIndex(isLit), isPicked: (row: number) => isLit(spans[row]!), onPick };
  const actions = (
    <>
      {whole.lanes.length > 1 && (
        <p className={styles.notes}>Up to {formatCount(whole.lanes.length, "call")} open at once</p>
      )}
      {isLong && (
        <IconButton
          icon={isZoomed ? ZoomOut : ZoomIn}
          label={isZoomed ? "Show the whole run" : "Zoom to the rows in view"}
          onClick={() => setWantsZoom(!isZoomed)}
        />
      )}
      {resize}
    </>
  );
  return (
    <Card title="Timeline" actions={actions} isFlush className={styles.panel}>
      {spans.length === 0 ? (
        <Empty icon={ChartNoAxesGantt} title="No calls">
          Each call, wait and timer gets a row here.
        </Empty>
      ) : (
        <>
          {isLong && <Overview lanes={whole.lanes} scale={whole.scale} window={window} onPick={onPick} />}
          <Axis scale={scale} origin={whole.from} />
          <VirtualList
            label="Timeline"
            count={spans.length}
            rowHeight={26}
            picking={picking}
            onRange={setInView}
          >
            {(row) => <Row span={spans[row]!} scale={scale} now={now} />}
          </VirtualList>
        </>
      )}
    </Card>
  );
}
