// A write follows from the run's latest read of the same thing, unless the run has itself written to that since.
import type { RunEvent } from "@reprise/contracts";
import type { CallState, RunState } from "@reprise/run";
import { pathOfTool } from "@reprise/util/tool-names";
import { type Argument, argumentsOf, foldersAbove, isAbout, subjectOf } from "./identifiers.ts";

/** Several tools may have read one thing, such as a file's text and its size. */
const READS_MAX = 3;
/** Many reads can share a value, such as a project's id. Each is still found by the value that is its own. */
const READS_PER_VALUE_MAX = 50;
/** Whatever else settled a read, its server never saw it. */
const ANSWERED_BY_SERVER = new Set<CallState["from"]>([undefined, "read_ahead", "speculation", "cache"]);

interface Read {
  readonly call: CallState;
  readonly subject: readonly Argument[];
  /** Of the journal entry that settled it. */
  readonly position: number;
  isOverwritten?: boolean;
}

const serverOf = ({ tool }: CallState): string | undefined => pathOfTool(tool)[0];

function endsWaitForPerson(event: RunEvent, state: RunState): boolean {
  if (event.type === "command.accepted") return event.command.type === "resume";
  return (
    event.type === "decision.resolved" && state.decisions.get(event.decision)?.decision.audience === "person"
  );
}

/** A run's reads by what they were about. It looks at the journal only when asked, and at each entry once. */
export class ReadIndex {
  readonly #byValue = new Map<string, Read[]>();
  readonly #requestedAt = new Map<string, number>();
  /** For each stateful server, its latest call. An earlier read would now be made in another state. */
  readonly #latestInSession = new Map<string | undefined, string>();
  #position = 0;
  #lastWait = -1;

  /** The reads that the write follows from, and that a wait for a person has left out of date. */
  staleReads(write: CallState, history: readonly RunEvent[], state: RunState): CallState[] {
    if (state.decisions.isEmpty() && state.commands.isEmpty()) return [];
    for (; this.#position < history.length; this.#position++) this.#take(history[this.#position]!, state);
    const requestedAt = this.#requestedAt.get(write.id) ?? Infinity;
    const earlier = this.#readsAbout(write).filter(({ position }) => position < requestedAt);
    const latestByTool = new Map(earlier.map((read) => [read.call.tool, read]));
    return [...latestByTool.values()]
      .filter(({ position, isOverwritten }) => position < this.#lastWait && !isOverwritten)
      .filter(({ call }) => !call.stateful || this.#latestInSession.get(serverOf(call)) === call.id)
      .sort((a, b) => a.position - b.position)
      .slice(-READS_MAX)
      .map(({ call }) => call);
  }

  #take(event: RunEvent, state: RunState): void {
    if (endsWaitForPerson(event, state)) this.#lastWait = this.#position;
    const call = "call" in event ? state.calls.get(event.call) : undefined;
    if (!call) return;
    if (event.type === "call.requested") this.#requestedAt.set(call.id, this.#position);
    if (event.type === "call.sent") this.#markOverwritten(call);
    if (event.type !== "call.settled" || !ANSWERED_BY_SERVER.has(event.from)) return;
    if (call.stateful) this.#latestInSession.set(serverOf(call), call.id);
    if (call.effect === "read") this.#add(call);
  }

  #add(call: CallState): void {
    const read = { call, subject: subjectOf(argumentsOf(call.args)), position: this.#position };
    for (const { value } of read.subject) {
      const reads = this.#byValue.get(value) ?? [];
      this.#byValue.set(value, [...reads.slice(1 - READS_PER_VALUE_MAX), read]);
    }
  }

  #markOverwritten(write: CallState): void {
    const above = foldersAbove(argumentsOf(write.args)).flatMap((folder) => this.#byValue.get(folder) ?? []);
    for (const read of [...this.#readsAbout(write), ...above]) read.isOverwritten = true;
  }

  /** Oldest first. */
  #readsAbout(write: CallState): Read[] {
    const written = argumentsOf(write.args);
    const candidates = new Set(written.flatMap(({ value }) => this.#byValue.get(value) ?? []));
    return [...candidates]
      .filter(({ call, subject }) => serverOf(call) === serverOf(write) && isAbout(written, subject))
      .sort((a, b) => a.position - b.position);
  }
}
