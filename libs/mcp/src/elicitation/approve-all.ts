// The choice that approves the calls after a decision's own.
import type { Answer } from "@reprise/contracts";
import { approveAll, pickCalls, type Review, type ReviewedCall } from "@reprise/review";

/** What the choice covers. It is plain data, since an answer may reach another process than the one that asked. */
export interface ApproveAll {
  readonly label: string;
  readonly preview: string | undefined;
  readonly shown: readonly Pick<ReviewedCall, "id" | "number">[];
  /** The ids of the calls that the form had no room for. */
  readonly unshown: readonly string[];
}

export function approveAllOf(review: Review, shownCalls: readonly ReviewedCall[]): ApproveAll | undefined {
  const { shown = [], unshown = [] } = Object.groupBy(review.covered, (call) =>
    shownCalls.includes(call) ? "shown" : "unshown",
  );
  if (shown.length === 0) return undefined;
  const total = review.own.length + shown.length;
  return {
    label: unshown.length === 0 ? `approve all ${total}` : `approve the ${total} shown`,
    preview: review.preview,
    shown: shown.map(({ id, number }) => ({ id, number })),
    unshown: unshown.map(({ id }) => id),
  };
}

/** Throws `UsageError` if `leftOut` names a call that cannot be left out. */
export function answerToAll(all: ApproveAll, leftOut: string): Answer {
  return approveAll(all, [...pickCalls(leftOut, all.shown).map(({ id }) => id), ...all.unshown]);
}
