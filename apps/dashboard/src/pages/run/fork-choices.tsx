import { nameOf } from "@reprise/contracts";
import { revealHidden } from "@reprise/review";
import type { DecisionState } from "@reprise/run";
import type { ReactNode } from "react";
import { ACTION_WORDS, decisionTitle } from "../../features/decisions/decision-kinds.ts";
import { formatCount, formatInstant } from "../../ui/text/format.ts";
import styles from "./fork-choices.module.css";

const CALLS_SHOWN_MAX = 3;
const VALUE_CHARS_MAX = 200;

const briefly = (value: unknown): string => revealHidden(JSON.stringify(value).slice(0, VALUE_CHARS_MAX));

function answerWords(known: DecisionState): string {
  if (known.status !== "resolved") return "Withdrawn";
  const { answer, by } = known;
  if (!by) return "Expired";
  const given = answer.value === undefined ? answer.reason : answer.value;
  const words = `${ACTION_WORDS[answer.action]}${answer.args ? " with edits" : ""} by ${nameOf(by)}`;
  return given === undefined ? words : `${words}: ${briefly(given)}`;
}

interface ForkChoicesProps {
  readonly points: readonly DecisionState[];
  readonly chosen: string | undefined;
  readonly onChoose: (decision: string) => void;
}

export function ForkChoices({ points, chosen, onChoose }: ForkChoicesProps): ReactNode {
  return (
    <fieldset className={styles.choices} aria-label="Decision">
      {points.map((known) => {
        const { id, calls = [] } = known.decision;
        const more = calls.length - CALLS_SHOWN_MAX;
        return (
          <label key={id} className={styles.choice}>
            <input type="radio" name="fork-point" checked={id === chosen} onChange={() => onChoose(id)} />
            <strong className="truncate">{decisionTitle(known.decision)}</strong>
            {calls.slice(0, CALLS_SHOWN_MAX).map((call) => (
              <code key={call.id} className="truncate">
                {calls.length > 1 && `${call.tool} `}
                {briefly(call.args)}
              </code>
            ))}
            {more > 0 && <span className="muted">and {formatCount(more, "more call")}</span>}
            <span className="truncate">{answerWords(known)}</span>
            <span className="muted">
              {id} · {formatInstant(known.at)}
            </span>
          </label>
        );
      })}
    </fieldset>
  );
}
