import { revealHidden } from "@reprise/review";
import { BookOpen, Braces, Flag, MessageCircleQuestion, Package, PencilLine, Timer } from "lucide-react";
import type { CSSProperties, MouseEvent, ReactNode } from "react";
import { PROGRESS } from "../../../features/plan/progress-icon.tsx";
import { ToolName } from "../../../features/tools/tool-name.tsx";
import { formatDuration } from "../../../ui/text/format.ts";
import type { Interval } from "../state/lanes.ts";
import { type CallInterval, isCall, type Span } from "../state/spans.ts";
import type { Scale } from "./scale.ts";
import styles from "./timeline.module.css";

const TICKS = [0, 1 / 3, 2 / 3, 1];
const OVERVIEW_BAR_WIDTH_MIN = 0.002;
/** As in the plan. */
const APPEARANCES = {
  read: { icon: BookOpen, tone: "info" },
  write: { icon: PencilLine, tone: "warning" },
  capability: { icon: Package, tone: "accent" },
  code: { icon: Braces, tone: "violet" },
  question: { icon: MessageCircleQuestion, tone: "accent" },
  checkpoint: { icon: Flag, tone: "violet" },
  timer: { icon: Timer, tone: "neutral" },
} as const;

/** A time says little of these, so their rows give the status in its place. */
const NAMED: Partial<Record<Span["status"], string>> = {
  held: "Held",
  never_sent: "Not sent",
  in_doubt: "In doubt",
  undone: "Undone",
  unused: "Unused",
};

function placeOf(scale: Scale, { from, to }: Interval): CSSProperties {
  const left = scale.positionOf(from);
  return { left: `${100 * left}%`, width: `${100 * (scale.positionOf(to) - left)}%` };
}

export function Row({ span, scale, now }: { span: Span; scale: Scale; now: number }): ReactNode {
  const { kind, label, hint, status, segments, durationMs } = span;
  const { icon: Icon, tone } = status === "done" || status === "made" ? APPEARANCES[kind] : PROGRESS[status];
  const elapsedMs = (segments.at(-1)?.to ?? now) - (segments[0]?.from ?? now);
  const workTone = status === "failed" ? "danger" : status === "stopped" ? "neutral" : APPEARANCES[kind].tone;
  return (
    <div className={styles.row}>
      <span className={styles.label}>
        <Icon data-tone={tone} color="var(--tone)" />
        <span className="truncate">
          {isCall(span) || kind === "capability" ? <ToolName id={label} /> : label}
          {hint && <span className={styles.hint}> {revealHidden(hint)}</span>}
        </span>
        <span className="visually-hidden">{PROGRESS[status].label}</span>
      </span>
      <span className={`${styles.track} ${styles.ruled}`}>
        {segments.map(({ kind: doing, from, to = now }, index) => (
          <span
            key={index}
            className={styles.bar}
            data-kind={doing}
            data-tone={doing === "wait" ? "neutral" : workTone}
            style={placeOf(scale, { from, to })}
            title={
              status === "unused"
                ? undefined
                : `${doing === "wait" ? "Waited" : "Ran"} for ${formatDuration(Math.max(0, to - from))}`
            }
          />
        ))}
      </span>
      <span className={styles.figure}>
        {NAMED[status] ?? formatDuration(durationMs ?? Math.max(0, elapsedMs))}
      </span>
    </div>
  );
}

interface OverviewProps {
  readonly lanes: readonly CallInterval[][];
  readonly scale: Scale;
  /** The part that the rows below are zoomed to. */
  readonly window: Interval | undefined;
  readonly onPick: (row: number) => void;
}

export function Overview({ lanes, scale, window, onPick }: OverviewProps): ReactNode {
  const outline = lanes.flatMap((lane, y) =>
    lane.map(({ from, to }) => {
      const x = scale.positionOf(from);
      const width = Math.max(scale.positionOf(to) - x, OVERVIEW_BAR_WIDTH_MIN);
      return `M${x},${y}h${width}v0.8h${-width}z`;
    }),
  );
  const pickNearest = ({ clientX, currentTarget }: MouseEvent): void => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const at = scale.timeAt((clientX - left) / width);
    const [nearest] = lanes.flat().sort((a, b) => Math.abs(a.from - at) - Math.abs(b.from - at));
    if (nearest) onPick(nearest.row);
  };
  return (
    <div className={`${styles.row} ${styles.overview}`} aria-hidden>
      <span className="muted">All calls</span>
      <span className={styles.track}>
        {window && <span className={styles.window} style={placeOf(scale, window)} />}
        <svg viewBox={`0 0 1 ${Math.max(lanes.length, 4)}`} preserveAspectRatio="none" onClick={pickNearest}>
          <path d={outline.join("")} />
        </svg>
      </span>
    </div>
  );
}

export function Axis({ scale, origin }: { scale: Scale; origin: number }): ReactNode {
  const start = scale.timeAt(0);
  // Late in a long run, times from its start would all read the same.
  const isZoomed = start > origin;
  return (
    <div className={`${styles.row} ${styles.axis}`} aria-hidden>
      <span />
      <span className={styles.track}>
        {scale.breaks.map((idle) => (
          <span
            key={idle.from}
            className={styles.break}
            style={placeOf(scale, idle)}
            title={`A wait of ${formatDuration(idle.to - idle.from)}, drawn short`}
          />
        ))}
        {TICKS.map((position) => (
          <span key={position} className={styles.tick} style={{ left: `${100 * position}%` }}>
            <span style={{ translate: position === 0 ? "0" : position === 1 ? "-100%" : "-50%" }}>
              {position === 0 || !isZoomed
                ? formatDuration(scale.timeAt(position) - origin)
                : `+${formatDuration(scale.timeAt(position) - start)}`}
            </span>
          </span>
        ))}
      </span>
    </div>
  );
}
