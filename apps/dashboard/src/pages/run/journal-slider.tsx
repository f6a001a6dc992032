import { StepBack, StepForward } from "lucide-react";
import type { ReactNode } from "react";
import { Button, IconButton } from "../../ui/controls/button.tsx";
import styles from "./run.module.css";
import { describeEntry } from "./state/describe-entry.ts";
import type { Journal } from "./state/journal.ts";

interface JournalSliderProps {
  readonly journal: Journal;
  /** The entry after which the run is shown. Without one it is shown as it is now. */
  readonly entry: number | undefined;
  readonly onChange: (entry: number | undefined) => void;
}

export function JournalSlider({
  journal: { events, state },
  entry,
  onChange,
}: JournalSliderProps): ReactNode {
  const last = events.length - 1;
  const index = entry ?? last;
  const event = events[index]!;
  return (
    <div className={styles.slider} data-rewound={entry !== undefined || undefined}>
      <IconButton
        icon={StepBack}
        label="Previous entry"
        disabled={index === 0}
        onClick={() => onChange(index - 1)}
      />
      <input
        type="range"
        aria-label="Journal entry"
        aria-valuetext={`${index} of ${last}: ${event.type}`}
        max={last}
        value={index}
        onChange={({ target }) => onChange(target.valueAsNumber)}
      />
      <IconButton
        icon={StepForward}
        label="Next entry"
        disabled={index === last}
        onClick={() => onChange(index + 1)}
      />
      <p className="truncate">
        <span className={styles.place}>
          {entry === undefined ? "Entry" : "As of entry"} {index} of {last}
        </span>{" "}
        <code>{event.type}</code> <span className="muted">{describeEntry(event, state)}</span>
      </p>
      <Button disabled={entry === undefined} onClick={() => onChange(undefined)}>
        Latest
      </Button>
    </div>
  );
}
