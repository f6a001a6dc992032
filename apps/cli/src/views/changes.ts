// What a run changed, on one screen.
import {
  approverWords,
  type CallStatus,
  type ChangeEntry,
  type ChangeList,
  type Changes,
  changesSummary,
  countWords,
  statusWords,
  undoWarning,
} from "@reprise/contracts";
import { bold, clip, dim, green, indent, type Line, red, table, yellow } from "../terminal/text.ts";

const TARGET_CHARS_MAX = 80;
const REASON_CHARS_MAX = 120;

const COLORS: Readonly<Record<CallStatus, (text: string) => Line>> = {
  held: yellow,
  sent: yellow,
  made: green,
  failed: red,
  in_doubt: red,
  never_sent: dim,
  dropped: dim,
  undone: dim,
  perhaps_undone: yellow,
};

function row({ tool, target, status, approver, reason }: ChangeEntry): Line[] {
  const notes = [approver && approverWords(approver), reason && clip(reason, REASON_CHARS_MAX)];
  return [
    COLORS[status](statusWords(status)),
    tool,
    clip(target, TARGET_CHARS_MAX),
    dim(notes.filter(Boolean).join(" · ")),
  ];
}

function listLines(title: string, list: ChangeList): Line[] {
  if (list.total === 0) return [];
  const more = list.total - list.calls.length;
  const rest = more > 0 ? [dim(`and ${more} more, which show --trace lists`)] : [];
  return [[bold(title), dim(`  ${countWords(list)}`)], ...indent([...table(list.calls.map(row)), ...rest])];
}

function warningLines(changes: Changes): Line[] {
  const warning = undoWarning(changes);
  return warning === undefined ? [] : [yellow(warning)];
}

export function changeLines(changes: Changes | undefined): Line[] {
  if (!changes) return [];
  return [
    ...listLines("Taken over", changes.takenOver),
    ...listLines("Writes", changes.writes),
    ...listLines("Undos", changes.undos),
    ...listLines("Not sent", changes.unsent),
    ...warningLines(changes),
  ];
}

/** For whoever has just watched the calls go by: the totals, and only what is left to look into. */
export function briefChangeLines(changes: Changes | undefined): Line[] {
  if (!changes) return [];
  const { writes, undos, unsent } = changes;
  const loose = [
    ...writes.calls.filter(({ status }) => status === "in_doubt" || status === "perhaps_undone"),
    ...undos.calls.filter(({ status }) => status !== "made" && status !== "held"),
    ...unsent.calls.filter(({ status }) => status === "never_sent"),
  ];
  return [changesSummary(changes), ...indent(table(loose.map(row))), ...warningLines(changes)];
}
