// The choice that approves several calls, of which some can be left out.
import type { Answer } from "@reprise/contracts";
import { approveAll, ownWords, pickCalls, type Review, type ReviewedCall } from "@reprise/review";
import { UsageError } from "@reprise/util/usage-error";

/** What the choice covers. It is plain data, since an answer may reach another process than the one that asked. */
export interface ApproveAll {
  readonly label: string;
  /** Of the choice beside it, if it goes beyond the decision's own calls. */
  readonly ownLabel?: string;
  readonly preview?: string | undefined;
  readonly shown: readonly Pick<ReviewedCall, "id" | "number">[];
  /** The ids of the calls that the form had no room for. */
  readonly unshown: readonly string[];
}

export function approveAllOf(review: Review, shownCalls: readonly ReviewedCall[]): ApproveAll | undefined {
  const { shown = [], unshown = [] } = Object.groupBy(review.covered, (call) =>
    shownCalls.includes(call) ? "shown" : "unshown",
  );
  const calls = [...review.own, ...shown].map(({ id, number }) => ({ id, number }));
  const total = calls.length;
  if (total < 2) return undefined;
  if (shown.length === 0) return { label: "approve", shown: calls, unshown: [] };
  return {
    label: unshown.length === 0 ? `approve all ${total}` : `approve the ${total} shown`,
    ownLabel: `approve only ${ownWords(review)}`,
    preview: review.preview,
    shown: calls,
    unshown: unshown.map(({ id }) => id),
  };
}

/** Throws `UsageError` if `leftOut` names a call that cannot be left out. */
export function answerToAll(all: ApproveAll, leftOut: string): Answer {
  const picked = pickCalls(leftOut, all.shown);
  if (picked.length === all.shown.length)
    throw new UsageError("That leaves out every call. To send none of them, reject.");
  return approveAll(all, [...picked.map(({ id }) => id), ...all.unshown]);
}
