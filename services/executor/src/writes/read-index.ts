// A write follows from the run's latest read of the same thing, unless the run has itself written to that since.
import { posix } from "node:path";
import type { RunEvent } from "@reprise/contracts";
import {
  type Argument,
  argumentsOf,
  type CallState,
  foldersAbove,
  isAbout,
  narrowedTo,
  overwrites,
  type RunState,
  serverOf,
  subjectOf,
} from "@reprise/run";
import { canonicalJson, type JsonObject } from "@reprise/util/json";

/** One thing may have been read in several ways, such as a file's text and its size. */
const READS_MAX = 3;
/** Many reads can share a value, such as a project's id. Each is still found by the value that is its own. */
const READS_PER_KEY_MAX = 500;
/** Whatever else settled a read, its server never saw it. */
const ANSWERED_BY_SERVER = new Set<CallState["from"]>([undefined, "read_ahead", "speculation", "cache"]);

interface Read {
  readonly call: CallState;
  readonly subject: readonly Argument[];
  /** Of the journal entry that settled it. */
  readonly position: number;
  /** The run's own writes that have left since, and that may have changed what it gives. */
  readonly writesSince: string[];
}

export interface StaleRead {
  readonly call: CallState;
  /** If it read a list of things, and the run has since written to others of them: the arguments for this one alone. */
  readonly narrowedArgs?: JsonObject;
}

/** The last segment, under which a relative path and an absolute one meet. */
const keyOf = (value: string): string => posix.basename(value);

function endsWaitForPerson(event: RunEvent, state: RunState): boolean {
  if (event.type === "command.accepted") return event.command.type === "resume";
  return (
    event.type === "decision.resolved" && state.decisions.get(event.decision)?.decision.audience === "person"
  );
}

/** Nothing, if the run has itself changed what the write is about. A write that failed changed nothing. */
function unlessOverwritten({ call, writesSince }: Read, write: CallState, state: RunState): StaleRead | [] {
  const made = writesSince
    .flatMap((id) => state.calls.get(id) ?? [])
    .filter(({ outcome }) => outcome?.kind !== "error");
  if (made.length === 0) return { call };
  const narrowedArgs = narrowedTo(argumentsOf(write.args), call.args);
  const subject = subjectOf(argumentsOf(narrowedArgs ?? {}));
  return narrowedArgs && !made.some(({ args }) => isAbout(argumentsOf(args), subject))
    ? { call, narrowedArgs }
    : [];
}

/** A run's reads by what they were about. It looks at the journal only when asked, and at each entry once. */
export class ReadIndex {
  readonly #byKey = new Map<string, Read[]>();
  readonly #requestedAt = new Map<string, number>();
  /** For each stateful server, its latest call. An earlier read would now be made in another state. */
  readonly #latestInSession = new Map<string | undefined, string>();
  #position = 0;
  #lastWait = -1;

  /** The reads that the write follows from, and that a wait for a person has left out of date. */
  staleReads(write: CallState, history: readonly RunEvent[], state: RunState): StaleRead[] {
    if (state.decisions.isEmpty() && state.commands.isEmpty()) return [];
    return this.#latestBefore(write, history, state)
      .filter(({ position }) => position < this.#lastWait)
      .filter(({ call }) => !call.stateful || this.#latestInSession.get(serverOf(call)) === call.id)
      .flatMap((read) => unlessOverwritten(read, write, state))
      .slice(-READS_MAX);
  }

  /** The reads that the write follows from, oldest first, whose whole results still stand. */
  readsBefore(write: CallState, history: readonly RunEvent[], state: RunState): CallState[] {
    return this.#latestBefore(write, history, state)
      .flatMap((read) => unlessOverwritten(read, write, state))
      .flatMap(({ call, narrowedArgs }) => (narrowedArgs ? [] : [call]))
      .slice(-READS_MAX);
  }

  #latestBefore(write: CallState, history: readonly RunEvent[], state: RunState): Read[] {
    for (; this.#position < history.length; this.#position++) this.#take(history[this.#position]!, state);
    const requestedAt = this.#requestedAt.get(write.id) ?? Infinity;
    const earlier = this.#readsAbout(write).filter(({ position }) => position < requestedAt);
    const latest = new Map(earlier.map((read) => [canonicalJson([read.call.tool, read.call.args]), read]));
    return [...latest.values()].sort((a, b) => a.position - b.position);
  }

  #take(event: RunEvent, state: RunState): void {
    if (endsWaitForPerson(event, state)) this.#lastWait = this.#position;
    const call = "call" in event ? state.calls.get(event.call) : undefined;
    if (!call) return;
    if (event.type === "call.requested") this.#requestedAt.set(call.id, this.#position);
    if (event.type === "call.sent") this.#noteWrite(call);
    if (event.type !== "call.settled" || !ANSWERED_BY_SERVER.has(event.from)) return;
    if (call.stateful) this.#latestInSession.set(serverOf(call), call.id);
    if (call.effect === "read") this.#add(call);
  }

  #add(call: CallState): void {
    const read = {
      call,
      subject: subjectOf(argumentsOf(call.args)),
      position: this.#position,
      writesSince: [],
    };
    for (const key of new Set(read.subject.map(({ value }) => keyOf(value)))) {
      this.#byKey.set(key, [...(this.#byKey.get(key) ?? []).slice(1 - READS_PER_KEY_MAX), read]);
    }
  }

  #noteWrite(write: CallState): void {
    const ofFolders = foldersAbove(argumentsOf(write.args)).flatMap(
      (folder) =>
        this.#byKey
          .get(keyOf(folder))
          ?.filter(({ subject }) => subject.some(({ value }) => value === folder)) ?? [],
    );
    const changed = [
      ...this.#readsAbout(write).filter(({ call }) => overwrites(write.args, call.args)),
      ...(overwrites(write.args, {}) ? ofFolders : []),
    ];
    for (const { writesSince } of new Set(changed)) writesSince.push(write.id);
  }

  /** Oldest first. */
  #readsAbout(write: CallState): Read[] {
    const written = argumentsOf(write.args);
    const candidates = new Set(written.flatMap(({ value }) => this.#byKey.get(keyOf(value)) ?? []));
    return [...candidates]
      .filter(({ call, subject }) => serverOf(call) === serverOf(write) && isAbout(written, subject))
      .sort((a, b) => a.position - b.position);
  }
}
