// What a run changed: its writes, then its undos, then the writes that it did not send.
import {
  answeredCalls,
  type Approver,
  type CallStatus,
  type ChangeEntry,
  type ChangeList,
  type Changes,
  nameOf,
} from "@reprise/contracts";
import type { JsonObject } from "@reprise/util/json";
import { callStatusesOf } from "./call-status.ts";
import { isTakenOver } from "./earlier-writes.ts";
import { argumentsOf } from "./identifiers.ts";
import type { CallState, RunState } from "./state.ts";
import { undoCallId } from "./undo-targets.ts";

const LISTED_MAX = 50;
const TARGET_VALUES_MAX = 3;
const TARGET_CHARS_MAX = 120;
const REASON_CHARS_MAX = 200;

/** When a list must be cut, these stay before any other. */
const NEEDS_ATTENTION: readonly CallStatus[] = ["in_doubt", "perhaps_undone", "failed"];

interface Entry {
  readonly call: Pick<CallState, "id" | "tool" | "args"> & Partial<CallState>;
  readonly status: CallStatus;
}

const cut = (text: string, charsMax: number): string =>
  text.length <= charsMax ? text : `${text.slice(0, charsMax - 1).toWellFormed()}…`;

/** What a call is about, in a few words: its identifiers, or else its first short argument. */
export function targetOf(args: JsonObject): string {
  const all = argumentsOf(args);
  const identifying = all.filter(({ isIdentifying }) => isIdentifying);
  const values = (identifying.length > 0 ? identifying : all.slice(0, 1)).map(({ text }) => text);
  const shown = values.slice(0, TARGET_VALUES_MAX).map((text) => cut(text, TARGET_CHARS_MAX));
  const more = values.length - shown.length;
  return shown.join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** For each call that a person let go, the latest who did. */
function approvingPeople({ decisions }: RunState): Map<string, string> {
  const people = new Map<string, string>();
  for (const known of decisions.values()) {
    if (known.status !== "resolved" || !known.by || known.decision.audience !== "person") continue;
    if (known.answer.action !== "approve" && known.answer.action !== "retry") continue;
    for (const { id } of answeredCalls(known.decision, known.answer)) people.set(id, nameOf(known.by));
  }
  return people;
}

function approverOf(
  state: RunState,
  call: Entry["call"],
  people: ReadonlyMap<string, string>,
): Approver | undefined {
  if (!call.wasSent && call.phase !== "ready") return undefined;
  const preview = state.decisions.get(call.coveredBy ?? "");
  const person = people.get(call.id);
  if (person !== undefined) return { kind: "person", name: person };
  if (preview?.status === "resolved") return { kind: "preview", name: preview.by && nameOf(preview.by) };
  if (call.granted) return { kind: "grant" };
  if (call.verdict !== "allow") return undefined;
  return call.rule ? { kind: "rule", name: cut(call.rule.when, REASON_CHARS_MAX) } : { kind: "policy" };
}

function reasonOf({ call: { outcome, reason, from, takenOver }, status }: Entry): string | undefined {
  if (outcome?.kind === "error") return outcome.error.message;
  if (from === "person") return "It was in doubt, and a person said that it happened.";
  if (from === "earlier_run") return `Run ${takenOver?.run} sent it.`;
  return status === "in_doubt" ? reason : undefined;
}

function showEntry(state: RunState, entry: Entry, people: ReadonlyMap<string, string>): ChangeEntry {
  const { call, status } = entry;
  const reason = reasonOf(entry);
  return {
    call: call.id,
    tool: call.tool,
    target: targetOf(call.args),
    status,
    approver: approverOf(state, call, people),
    reason: reason && cut(reason, REASON_CHARS_MAX),
  };
}

function listOf(entries: readonly Entry[], show: (entry: Entry) => ChangeEntry, max: number): ChangeList {
  const counts: ChangeList["counts"] = {};
  for (const { status } of entries) counts[status] = (counts[status] ?? 0) + 1;
  const urgent = entries.filter(({ status }) => NEEDS_ATTENTION.includes(status));
  const kept = new Set(new Set([...urgent, ...entries.slice(0, max)]).values().take(max));
  return { total: entries.length, counts, calls: entries.filter((it) => kept.has(it)).map(show) };
}

/** Those that will run, and have not had their turn. */
function undosAhead({ outcome, undos }: RunState): Entry[] {
  if (!outcome || outcome.status === "completed") return [];
  return [...undos.reverse()].map((undo) => ({
    call: { id: undoCallId(undo), tool: undo.tool, args: undo.args },
    status: "held",
  }));
}

/** Nothing for a run that asked for no write. Each list names at most `listedMax` calls, and counts them all. */
export function changesOf(state: RunState, listedMax: number = LISTED_MAX): Changes | undefined {
  const statuses = callStatusesOf(state);
  const all = state.calls
    .valueSeq()
    .toArray()
    .map((call) => ({ call, status: statuses.get(call.id)! }));
  const undos = [...all.filter(({ call }) => call.origin === "undo"), ...undosAhead(state)];
  const writes = all.filter(({ call }) => call.origin !== "undo" && call.effect !== "read");
  if (writes.length + undos.length === 0) return undefined;

  const groups = Object.groupBy(writes, ({ call, status }) => {
    if (isTakenOver(call)) return "takenOver";
    return status === "held" || status === "never_sent" ? "unsent" : "sent";
  });
  const people = approvingPeople(state);
  const list = (entries: readonly Entry[] = []): ChangeList =>
    listOf(entries, (entry) => showEntry(state, entry, people), listedMax);
  return {
    writes: list(groups.sent),
    takenOver: list(groups.takenOver),
    undos: list(undos),
    unsent: list(groups.unsent),
  };
}
