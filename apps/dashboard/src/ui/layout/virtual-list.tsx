import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef } from "react";
import styles from "./virtual-list.module.css";

const ROWS_PER_PAGE = 10;

interface RowSelection {
  /** The row to keep in view, and from which the arrow keys move. -1 for none. */
  readonly active: number;
  readonly isPicked: (index: number) => boolean;
  readonly onPick: (index: number) => void;
}

interface VirtualListProps {
  readonly label: string;
  readonly count: number;
  /** A guess: each row is measured once it is drawn. */
  readonly rowHeight: number;
  /** With it the list is a listbox. */
  readonly picking?: RowSelection;
  /** Told of the first and the last row in view. It must not change between draws. */
  readonly onRange?: (range: { first: number; last: number }) => void;
  readonly children: (index: number) => ReactNode;
}

function targetOf(key: string, active: number, count: number): number | undefined {
  const targets: Record<string, number> = {
    ArrowDown: active + 1,
    ArrowUp: active - 1,
    PageDown: active + ROWS_PER_PAGE,
    PageUp: active - ROWS_PER_PAGE,
    Home: 0,
    End: count,
  };
  const target = targets[key];
  return target === undefined ? undefined : Math.max(0, Math.min(target, count - 1));
}

/** Draws only the rows in view. It fills a parent that is a flex column with a height. */
export function VirtualList({
  label,
  count,
  rowHeight,
  picking,
  onRange,
  children,
}: VirtualListProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const prefix = useId();
  // oxlint-disable-next-line react/incompatible-library -- It concerns the React Compiler, which is not used.
  const rows = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: ROWS_PER_PAGE,
    paddingStart: 6,
    paddingEnd: 6,
  });
  const active = picking?.active ?? -1;
  useEffect(() => {
    if (active < 0) return;
    // What was picked in another panel may span several rows, so it is not left at the edge.
    const { startIndex = 0, endIndex = 0 } = rows.range ?? {};
    const isFar = document.activeElement !== scroller.current && (active < startIndex || active >= endIndex);
    rows.scrollToIndex(active, { align: isFar ? "center" : "auto" });
  }, [active, rows]);
  const drawn = rows.getVirtualItems();
  const { startIndex: first = 0, endIndex: last = 0 } = rows.range ?? {};
  useEffect(() => onRange?.({ first, last }), [first, last, onRange]);
  const move = (event: KeyboardEvent): void => {
    const target = targetOf(event.key, active, count);
    if (!picking || target === undefined) return;
    event.preventDefault();
    picking.onPick(target);
  };
  return (
    <div
      ref={scroller}
      className={styles.scroller}
      role={picking ? "listbox" : "list"}
      aria-label={label}
      aria-multiselectable={picking && true}
      aria-activedescendant={drawn.some(({ index }) => index === active) ? prefix + active : undefined}
      tabIndex={0}
      onKeyDown={move}
    >
      <div style={{ height: rows.getTotalSize() }}>
        {drawn.map(({ index, start }) => (
          <div
            key={index}
            ref={rows.measureElement}
            id={prefix + index}
            data-index={index}
            className={styles.row}
            style={{ top: start }}
            role={picking ? "option" : "listitem"}
            aria-selected={picking?.isPicked(index)}
            aria-posinset={index + 1}
            aria-setsize={count}
            onClick={() => picking?.onPick(index)}
          >
            {children(index)}
          </div>
        ))}
      </div>
    </div>
  );
}
