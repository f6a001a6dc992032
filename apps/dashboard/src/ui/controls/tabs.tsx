import { type KeyboardEvent, type ReactNode, useId } from "react";
import styles from "./tabs.module.css";

export interface Choice<Id extends string> {
  readonly id: Id;
  readonly label: string;
  readonly count?: number;
}

interface ChoiceProps<Id extends string> {
  readonly label: string;
  readonly choices: readonly Choice<Id>[];
  readonly value: Id;
  readonly onChange: (id: Id) => void;
}

const STEP_OF_KEY: Readonly<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 };

/** `children` is the panel of the chosen tab. */
export function Tabs<Id extends string>(props: ChoiceProps<Id> & { children: ReactNode }): ReactNode {
  const { label, choices, value, onChange, children } = props;
  const prefix = useId();
  const move = (event: KeyboardEvent, from: number): void => {
    const step = STEP_OF_KEY[event.key];
    const next = step && choices.at((from + step) % choices.length);
    if (!next) return;
    onChange(next.id);
    document.getElementById(prefix + next.id)?.focus();
  };
  return (
    <>
      <div role="tablist" aria-label={label} className={styles.tabs}>
        {choices.map((choice, index) => (
          <button
            key={choice.id}
            id={prefix + choice.id}
            type="button"
            role="tab"
            aria-selected={choice.id === value}
            aria-controls={prefix}
            tabIndex={choice.id === value ? 0 : -1}
            onClick={() => onChange(choice.id)}
            onKeyDown={(event) => move(event, index)}
          >
            {choice.label}
            {Boolean(choice.count) && <span className={styles.count}>{choice.count}</span>}
          </button>
        ))}
      </div>
      <div id={prefix} role="tabpanel" aria-labelledby={prefix + value} className={styles.panel}>
        {children}
      </div>
    </>
  );
}

/** A few choices side by side, of which one is on. */
export function Segmented<Id extends string>({
  label,
  choices,
  value,
  onChange,
}: ChoiceProps<Id>): ReactNode {
  return (
    <div role="group" aria-label={label} className={styles.segmented}>
      {choices.map((choice) => (
        <button
          key={choice.id}
          type="button"
          aria-pressed={choice.id === value}
          onClick={() => onChange(choice.id)}
        >
          {choice.label}
        </button>
      ))}
    </div>
  );
}
