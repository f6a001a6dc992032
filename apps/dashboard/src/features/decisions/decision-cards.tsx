import type { Answer, RunView } from "@reprise/contracts";
import { type ComponentProps, type ReactNode, useState } from "react";
import { useInbox } from "../../api/activity.ts";
import { DecisionCard, type OpenDecision } from "./decision-card.tsx";

interface Kept {
  readonly pending: OpenDecision;
  readonly place: number;
}

const keyOf = ({ run, decision }: OpenDecision): string => `${run} ${decision.id}`;

/** For a decision that did not come from the inbox, it fetches the lines of code and any warning of a changed tool. */
function FetchingCard(props: ComponentProps<typeof DecisionCard>): ReactNode {
  const { run, decision } = props.pending;
  const found = useInbox({ run }).data?.decisions.find((one) => one.decision.id === decision.id);
  // The inbox forgets a decision that closes, and its card may stay.
  const [known, setKnown] = useState(found);
  if (found && found !== known) setKnown(found);
  return <DecisionCard {...props} pending={known ?? props.pending} />;
}

interface DecisionCardsProps {
  readonly open: readonly OpenDecision[];
  /** They are entries of the inbox, and so of any run. */
  readonly isInbox?: boolean;
  readonly onAnswered?: (pending: OpenDecision, view: RunView, answer: Answer) => void;
}

/** A card for each open decision. One that the person has turned to stays until they answer or dismiss it. */
export function DecisionCards({ open, isInbox, onAnswered }: DecisionCardsProps): ReactNode {
  const [kept, setKept] = useState<readonly Kept[]>([]);
  const openKeys = new Set(open.map(keyOf));
  const shown = kept
    .filter(({ pending }) => !openKeys.has(keyOf(pending)))
    .toSorted((a, b) => a.place - b.place)
    .reduce((list, { pending, place }) => list.toSpliced(place, 0, pending), open);
  const Card = isInbox ? DecisionCard : FetchingCard;
  return shown.map((pending, place) => {
    const key = keyOf(pending);
    const others = (all: readonly Kept[]): Kept[] => all.filter((one) => keyOf(one.pending) !== key);
    return (
      <Card
        key={key}
        pending={pending}
        isInInbox={isInbox}
        isGone={!openKeys.has(key)}
        onFocus={() => setKept((all) => [...others(all), { pending, place }])}
        onDismiss={() => setKept(others)}
        onAnswered={(view, answer) => {
          setKept(others);
          onAnswered?.(pending, view, answer);
        }}
      />
    );
  });
}
