// The report of the turn that is running. It is kept as JSON text, which no patched prototype can reach.
import type { GuestLimit, ReportSection } from "../../wire/messages.ts";
import { guessedPart } from "../values/placeholders.ts";
import { keep, pause, realTimeMs } from "./host.ts";
import { append, each, indexOf, NativeUint32Array, stringify } from "./intrinsics.ts";

interface Counters {
  readonly nodes: readonly string[];
  readonly counts: Uint32Array;
  readonly reported: Uint32Array;
}

const FAILED = `,"outcome":{"kind":"error"`;

const sections: Record<ReportSection, string> = { requests: "", logs: "", progress: "" };
const counters: Counters[] = [];
let ending = "";
let startedAtMs = 0;
let turn = 0;
let isHalted = false;

export function beginTurn(): void {
  sections.requests = sections.logs = sections.progress = ending = "";
  startedAtMs = realTimeMs();
  turn += 1;
}

export function turnNumber(): number {
  return turn;
}

export function turnOffsetMs(): number {
  return realTimeMs() - startedAtMs;
}

export function post(section: ReportSection, entry: string): void {
  if (!isHalted) sections[section] += sections[section] === "" ? entry : `,${entry}`;
}

/** Posts an entry that is reported even if the turn is cut short for its CPU time or memory. */
export function postSafely(section: ReportSection, entry: string): void {
  post(section, entry);
  if (!isHalted) keep(section, entry);
}

export function postOutcome(outcome: string): void {
  if (!isHalted) ending = `,"outcome":${outcome}`;
}

/** Gives a counter for each node. What is added to them is reported. */
export function countersFor(nodes: readonly string[]): Uint32Array {
  const counts = new NativeUint32Array(nodes.length);
  append(counters, { nodes, counts, reported: new NativeUint32Array(nodes.length) });
  return counts;
}

function newCounts(): string {
  let fields = "";
  each(counters, ({ nodes, counts, reported }) => {
    for (let node = 0; node < nodes.length; node++) {
      if (counts[node] === reported[node]) continue;
      fields += `${fields === "" ? "" : ","}${stringify(nodes[node])}:${(counts[node]! - reported[node]!) >>> 0}`;
      reported[node] = counts[node]!;
    }
  });
  return fields;
}

export function report(heldAt?: number): string {
  const { requests, logs, progress } = sections;
  const lists = `"requests":[${requests}],"logs":[${logs}],"progress":[${progress}]`;
  const hold = heldAt === undefined || isHalted ? "" : `,"heldAt":${heldAt}`;
  const part = guessedPart(lists, indexOf(ending, FAILED) === 0);
  const guessed = part === undefined ? "" : `,"guessed":${stringify(part)}`;
  return `{${lists},"counts":{${newCounts()}},"elapsedMs":${turnOffsetMs()}${hold}${guessed}${ending}}`;
}

/**
 * Nothing is thrown, so nothing can be caught: the thread waits for an input that never comes. Should the stack be
 * too full even for that, the report is already sealed.
 */
function halt(cause: string): never {
  if (!isHalted) ending = cause;
  isHalted = true;
  for (;;) pause(report());
}

export function haltAtLimit(limit: GuestLimit): never {
  return halt(`,"passed":"${limit}"`);
}

export function haltWithError(runError: string): never {
  return halt(`,"fatal":${runError}`);
}
