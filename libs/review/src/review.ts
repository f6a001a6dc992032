// All that a person is shown of a decision, wherever they answer it. Every text has its hidden characters revealed.
import type { Answer, Decision, Preview } from "@reprise/contracts";
import { parseDiff } from "./diff-lines.ts";
import { revealHidden, revealInLine } from "./reveal-hidden.ts";
import {
  numbering,
  reviewCall,
  type ReviewedCall,
  showChange,
  type ShownChange,
  summaryOf,
} from "./reviewed-call.ts";

/** An entry of the inbox is one. */
export interface DecisionToReview {
  readonly run: string;
  readonly intent?: string | undefined;
  readonly decision: Decision;
}

export interface Review {
  readonly run: string;
  readonly decision: Decision;
  /** The id of the preview that was used. */
  readonly preview?: string | undefined;
  readonly title: string;
  /** The agent's own words, which nothing has checked. */
  readonly intent?: string | undefined;
  readonly requester?: string | undefined;
  /** Of `own` and `following` together. */
  readonly summary: string;
  /** For an undo: that it is one, and why the run ended. */
  readonly undo?: string | undefined;
  readonly reason?: string | undefined;
  /** Reads that no longer give what the program was given. */
  readonly changedReads: readonly ShownChange[];
  /** The calls that wait for this decision. */
  readonly own: readonly ReviewedCall[];
  /** The calls after those that need approval too. */
  readonly following: readonly ReviewedCall[];
  /** Those of `following` that approving all covers. With none, it is not on offer. */
  readonly covered: readonly ReviewedCall[];
  /** Later calls that need no approval: writes, and reads whose results the calls above use. */
  readonly unasked: readonly ReviewedCall[];
  /** Why there may be more to come than is shown, and any error that the program would meet. */
  readonly caveats: readonly string[];
}

function titleOf({ kind, calls = [], layer, audience, undoing }: Decision, following: number): string {
  switch (kind) {
    case "approval": {
      const noun = undoing ? "undo" : "call";
      const total = calls.length + following;
      return total === 1 ? `This ${noun} needs approval` : `These ${total} ${noun}s need approval`;
    }
    case "checkpoint":
      return layer ? `Checkpoint before layer ${layer.index}` : "Checkpoint";
    case "question":
      return audience === "agent" ? "The program asks the agent" : "The program asks";
    case "repeat":
      return "This may repeat an earlier write";
    case "in_doubt":
      return "This write may or may not have happened";
  }
}

function undoWords({ undoing }: Decision): string | undefined {
  if (!undoing) return undefined;
  const ended = undoing.status === "failed" ? "failed" : "was aborted";
  return `This is an undo. It takes back earlier work, because the run ${ended}: ${revealInLine(undoing.message)}`;
}

function caveatsOf({ upcoming = [] }: Decision, preview: Preview | undefined): string[] {
  if (!preview) {
    const tools = [...new Set(upcoming.map(({ tool }) => tool))];
    return tools.length > 0 ? [`Still to come: ${tools.join(", ")}`] : [];
  }
  const { error, incomplete } = preview;
  if (error) return [`After these calls the program would fail: ${error.name}: ${error.message}`];
  if (!incomplete) return [];
  const { message, possibleError } = incomplete;
  return [
    `The preview is incomplete, so more calls may ask later. ${message}`,
    ...(possibleError ? [`It met an error that the run may not: ${possibleError.message}`] : []),
  ];
}

/** The run has ended by the time of an undo, so nothing follows one. */
export function canPreview({ kind, undoing }: Decision): boolean {
  return kind === "approval" && !undoing;
}

function unaskedOf({ calls, others }: Preview): Preview["others"] {
  const parts = [...calls, ...others]
    .flatMap(({ references = [] }) => references)
    .flatMap((reference) => ("value" in reference ? [reference.value] : reference.text));
  const used = new Set(parts.flatMap((part) => (typeof part === "string" ? [] : part.call)));
  return others.filter(({ id, effect }) => effect !== "read" || used.has(id));
}

export function reviewOf({ run, intent, decision }: DecisionToReview, preview?: Preview): Review {
  const { calls = [], differences = [], changes = [], requester, reason } = decision;
  const later = preview?.calls ?? [];
  const unasked = preview ? unaskedOf(preview) : [];
  const numberOf = numbering([...calls, ...later, ...unasked]);
  const changesById = new Map(preview?.own.map((call) => [call.id, call.changes]));
  // The arguments are the decision's, which are what is sent. A diff from a read that has since changed would mislead.
  const own = calls.map((call) => {
    const difference = differences.find((one) => one.call === call.id);
    return {
      ...reviewCall({ ...call, changes: changes.length > 0 ? [] : changesById.get(call.id) }, numberOf),
      difference: difference && parseDiff(difference.diff),
    };
  });
  const following = later.map((call) => reviewCall(call, numberOf));
  return {
    run,
    decision,
    preview: preview?.id,
    title: titleOf(decision, following.length),
    intent: intent && revealInLine(intent),
    requester: requester && revealInLine(requester),
    summary: summaryOf([...calls, ...later]),
    undo: undoWords(decision),
    reason: reason && revealHidden(reason),
    changedReads: changes.map(showChange),
    own,
    following,
    covered: following.filter(({ asksAgain }) => asksAgain === undefined),
    unasked: unasked.map((call) => reviewCall(call, numberOf)),
    caveats: caveatsOf(decision, preview).map(revealInLine),
  };
}

/** What to call an approval of the decision's own calls, beside one of all. */
export function ownWords({ own }: Review): string {
  return own.length === 1 ? "the first" : `the first ${own.length}`;
}

/** The calls that approving all sends. Any of them can be left out. */
export function approvableCalls({ own, covered }: Review): ReviewedCall[] {
  return [...own, ...covered];
}

/** The N of "approve all N". `leaveOut` has ids. */
export function countApproved(review: Review, leaveOut: readonly string[] = []): number {
  return approvableCalls(review).filter(({ id }) => !leaveOut.includes(id)).length;
}

export function approveAll({ preview }: Pick<Review, "preview">, leaveOut: readonly string[] = []): Answer {
  return { action: "approve", preview, ...(leaveOut.length > 0 && { leaveOut: [...leaveOut] }) };
}
