// The words for what a run changed, so that the terminal, the page and an agent all read the same.
import { type Approver, type CallStatus, callStatus, type ChangeList, type Changes } from "./changes.ts";

export const statusWords = (status: CallStatus): string => status.replace("_", " ");

export function approverWords({ kind, name }: Approver): string {
  switch (kind) {
    case "person":
      return `approved by ${name}`;
    case "preview":
      return `approved by ${name} in a preview`;
    case "rule":
      return `allowed by the rule ${name}`;
    case "grant":
      return "under a grant";
    case "policy":
      return "allowed by policy";
  }
}

/** For example "16 made, 1 failed". */
export function countWords(...lists: readonly ChangeList[]): string {
  return callStatus.options
    .map((status) => ({ status, count: lists.reduce((sum, { counts }) => sum + (counts[status] ?? 0), 0) }))
    .filter(({ count }) => count > 0)
    .map(({ status, count }) => `${count} ${statusWords(status)}`)
    .join(", ");
}

export function writeWords({ writes, takenOver, unsent }: Changes): string {
  const inherited = takenOver.total > 0 && `${takenOver.total} taken over`;
  return [inherited, countWords(writes, unsent)].filter(Boolean).join(", ") || "none";
}

/** For example "Writes: 1 failed, 2 undone. Undos: 2 made." */
export function changesSummary(changes: Changes): string {
  const ofUndos = changes.undos.total > 0 ? ` Undos: ${countWords(changes.undos)}.` : "";
  return `Writes: ${writeWords(changes)}.${ofUndos}`;
}

/** Nothing unless an undo failed, was not sent or is in doubt. */
export function undoWarning({ undos: { counts } }: Changes): string | undefined {
  const { failed = 0, never_sent: unsent = 0, in_doubt: doubtful = 0 } = counts;
  const clause = (count: number, one: string, many: string): string[] =>
    count === 0 ? [] : [count === 1 ? `1 undo ${one}` : `${count} undos ${many}`];
  const clauses = [
    ...clause(failed, "failed", "failed"),
    ...clause(unsent, "was never sent", "were never sent"),
    ...clause(doubtful, "is in doubt", "are in doubt"),
  ];
  if (clauses.length === 0) return undefined;
  const stands = failed + unsent > 0 ? "still stands" : "may still stand";
  return `${clauses.join(" and ")}, so some of this run's work ${stands}.`;
}
