import { type EventOf, limitError, type Question, RUNTIME_VERSION } from "@reprise/contracts";
import type { CallState, RunState } from "@reprise/run";
import { type Json, nestsDeeperThan } from "@reprise/util/json";
import { pathOfTool } from "@reprise/util/tool-names";
import type { Draft, JournalWriter } from "../run/journal-writer.ts";
import type { ResolvedTool, Toolbox, ToolResult } from "../tools/toolbox.ts";
import { changeSince, type Failure, failure, judge } from "./judge.ts";
import type { ReadAhead } from "./read-ahead.ts";
import { Abandoned, callWithRetries, outcomeOf } from "./retry.ts";
import type { Shortcut } from "./shortcut.ts";
import type { WriteChecks } from "./write-checks.ts";

/** The call was about to leave when the run was paused, ended or let go, or its arguments were changed. */
class Withheld extends Error {}

export interface SenderParts {
  readonly writer: JournalWriter;
  readonly toolbox: Toolbox;
  readonly readAhead: ReadAhead;
  readonly writeChecks: WriteChecks;
  readonly shortcuts: readonly Shortcut[];
  isDraining(): boolean;
  ask(call: string, question: Question): Promise<Json | undefined>;
  /** The call is no longer in flight, whether or not it has an outcome. */
  onLanded(call: string): void;
  onFault(error: unknown): void;
}

interface Flight {
  readonly call: CallState;
  readonly cancel: AbortController;
  readonly markDeparted: () => void;
}

export function maySend(state: RunState, call: CallState): boolean {
  if (!state.outcome) return !state.isPaused;
  return call.origin === "undo" || (state.finishesWrites === true && call.effect !== "read");
}

/** Sends a run's calls and journals how each one went. */
export class Sender {
  readonly #parts: SenderParts;
  readonly #flights = new Map<string, Flight>();
  readonly #writes = new Set<string>();
  /** The servers that this run has already called. */
  readonly #visited = new Set<string>();
  /** Writes wait for the log and reads do not, so without this a read could overtake the write before it. */
  #writesDeparted: Promise<void> = Promise.resolve();
  /** Some writes wait for a read to be made again, and those after them must not overtake them. */
  #writesChecked: Promise<unknown> = Promise.resolve();

  constructor(parts: SenderParts) {
    this.#parts = parts;
    for (const { tool, wasSent, outcome, from } of parts.writer.state.calls.values()) {
      if (wasSent || (outcome && from === undefined)) this.#visited.add(pathOfTool(tool)[0] ?? "");
    }
  }

  get isIdle(): boolean {
    return this.#flights.size === 0;
  }

  get writesInFlight(): ReadonlySet<string> {
    return this.#writes;
  }

  has(call: string): boolean {
    return this.#flights.has(call);
  }

  send(call: CallState): void {
    const departure = Promise.withResolvers<void>();
    const flight = { call, cancel: new AbortController(), markDeparted: departure.resolve };
    this.#flights.set(call.id, flight);
    const turn = this.#writesDeparted;
    if (call.effect !== "read") {
      this.#writes.add(call.id);
      this.#writesDeparted = turn.then(() => departure.promise);
    }
    this.#fly(flight, turn)
      .catch((error: unknown) => (error instanceof Withheld ? undefined : Promise.reject(error)))
      .then((event) => this.#land(flight, event))
      .catch((error: unknown) => this.#parts.onFault(error));
  }

  /** Their results are no longer wanted. A write is never cancelled, for that would only put it in doubt. */
  dropReads(isWanted: (call: CallState) => boolean = () => false): void {
    for (const [id, { call, cancel }] of this.#flights) {
      if (call.effect !== "read" || isWanted(call)) continue;
      this.#flights.delete(id);
      cancel.abort();
    }
  }

  #land(flight: Flight, event?: Draft): void {
    const { id } = flight.call;
    flight.markDeparted();
    if (this.#flights.get(id) !== flight) return;
    this.#flights.delete(id);
    this.#writes.delete(id);
    if (event) this.#record(this.#withinDepth(event));
    this.#parts.onLanded(id);
  }

  /** A value that is too deep for `JSON.stringify` would make every append fail. */
  #withinDepth(event: Draft): Draft {
    if (event.type !== "call.settled") return event;
    const { outcome } = event;
    const { nestingDepth } = this.#parts.writer.state.submission.limits;
    if (!nestsDeeperThan(outcome.kind === "value" ? outcome.value : outcome.error.details, nestingDepth))
      return event;
    const error = limitError("nestingDepth", nestingDepth, "A tool's result is nested too deeply");
    return { ...event, outcome: { kind: "error", error } };
  }

  /** A passed limit ends the run first, so that the program never gets the chance to catch it. */
  #record(event: Draft): void {
    const { writer } = this.#parts;
    const error =
      event.type === "call.settled" && event.outcome.kind === "error" ? event.outcome.error : undefined;
    if (error?.name === "LimitError")
      writer.record({ type: "run.concluded", outcome: { status: "failed", error } });
    writer.record(event);
  }

  async #fly(flight: Flight, turn: Promise<void>): Promise<Draft> {
    const { readAhead, toolbox, writer } = this.#parts;
    const { call } = flight;
    const early = call.effect === "read" && !call.raw ? readAhead.take(call.tool, call.args) : undefined;
    flight.cancel.signal.addEventListener("abort", () => early?.cancel.abort());

    const lookup = await toolbox.resolve(writer.state.submission.tenant, pathOfTool(call.tool));
    if (lookup.kind !== "found")
      return this.#unsendable(call, failure("ToolError", lookup.message), "unsent");
    const objection = this.#review(call, lookup.found);
    if (objection) return objection;
    if (call.effect !== "read") return this.#write(flight, lookup.found);

    const fetched = await early?.fetched;
    if (fetched)
      return {
        type: "call.settled",
        call: call.id,
        outcome: outcomeOf(call.tool, fetched.result),
        from: "read_ahead",
        fetched: { from: fetched.from, to: fetched.to },
      };
    await turn;
    return this.#read(flight, lookup.found);
  }

  /** Policy has the last word, on the tool as it is now and on the final arguments. */
  #review(call: CallState, tool: ResolvedTool): Draft | undefined {
    const judgement = judge(this.#parts.writer.state, tool, call.permissionSet);
    if (judgement.verdict === "deny") {
      return this.#unsendable(call, failure("PermissionError", judgement.reason), "policy");
    }
    const problem = this.#parts.toolbox.checkArguments(tool, call.args);
    if (problem && call.verdict === "allow")
      return this.#unsendable(call, failure("ToolError", problem), "unsent");
    const reason = problem ?? changeSince(call, tool);
    if (reason === undefined) return undefined;
    if (call.phase === "sent") return { type: "call.doubted", call: call.id, reason };
    // Arguments that an approver's edit has spoilt go back to the approver.
    const verdict = problem ? "ask" : judgement.verdict;
    return {
      type: "call.reviewed",
      call: call.id,
      effect: tool.effect,
      verdict,
      toolDigest: tool.digest,
      declaresWrite: tool.declaresWrite,
      reason,
    };
  }

  /** An error would tell the program that nothing happened, which is not known of a call that was sent before. */
  #unsendable(call: CallState, outcome: Failure, from: EventOf<"call.settled">["from"]): Draft {
    if (!call.wasSent) return { type: "call.settled", call: call.id, outcome, from };
    return {
      type: "call.doubted",
      call: call.id,
      reason: `It cannot be sent again: ${outcome.error.message}`,
    };
  }

  async #read(flight: Flight, tool: ResolvedTool): Promise<Draft> {
    const { id: call, args, raw } = flight.call;
    const keepers: ((value: Json) => void)[] = [];
    // What is kept is a value as today's runtime makes it.
    const isPlain = !raw && this.#parts.writer.state.runtime === RUNTIME_VERSION;
    for (const shortcut of isPlain ? this.#parts.shortcuts : []) {
      const found = await shortcut.lookUp({ state: this.#parts.writer.state, tool, args });
      if ("value" in found) {
        return {
          type: "call.settled",
          call,
          outcome: { kind: "value", value: found.value },
          from: shortcut.name,
        };
      }
      if (found.keep) keepers.push(found.keep);
    }
    const { result, durationMs } = await this.#call(flight, tool, async () => {});
    if (result.kind === "value") for (const keep of keepers) keep(result.value);
    return { type: "call.settled", call, outcome: outcomeOf(tool.id, result), durationMs };
  }

  async #write(flight: Flight, tool: ResolvedTool): Promise<Draft> {
    const { writer } = this.#parts;
    const { id: call, args } = flight.call;
    const checking = this.#parts.writeChecks.objection(flight.call, tool, flight.cancel.signal);
    const checks = Promise.all([checking, this.#writesChecked]);
    this.#writesChecked = checks.then(
      () => {},
      () => {},
    );
    const [objection] = await checks;
    if (objection) return objection;

    let hasIntent = false;
    const withholdIfUnwanted = (): void => {
      if (hasIntent) return;
      const current = writer.state.calls.get(call);
      if (current?.args !== args || !maySend(writer.state, current) || this.#parts.isDraining())
        throw new Withheld();
    };
    const beforeSend = async (): Promise<void> => {
      if (!hasIntent) {
        await this.#invalidate(tool);
        withholdIfUnwanted();
        writer.record({ type: "call.sent", call });
        hasIntent = true;
      } else if (writer.state.outcome && !maySend(writer.state, flight.call)) {
        throw new Abandoned("The run ended before the call could be tried again.");
      }
      await writer.flushUnderLease();
      flight.markDeparted();
    };
    const { result, durationMs } = await this.#call(flight, tool, beforeSend, withholdIfUnwanted);
    await this.#invalidate(tool);
    if (result.kind === "unknown") return { type: "call.doubted", call, reason: result.reason };
    const outcome = outcomeOf(tool.id, result);
    const hasLeft = hasIntent && result.kind !== "unsent";
    if (!hasLeft && outcome.kind === "error") return this.#unsendable(flight.call, outcome, "unsent");
    return { type: "call.settled", call, outcome, durationMs };
  }

  async #invalidate(tool: ResolvedTool): Promise<void> {
    const { tenant } = this.#parts.writer.state.submission;
    await Promise.all(this.#parts.shortcuts.map((shortcut) => shortcut.invalidate(tenant, tool.id)));
  }

  async #call(
    { call, cancel }: Flight,
    tool: ResolvedTool,
    beforeSend: () => Promise<void>,
    whileWaiting?: () => void,
  ): Promise<{ result: ToolResult; durationMs: number }> {
    const { tenant, run } = this.#parts.writer.state.submission;
    const continuesSession = tool.stateful && this.#visited.has(tool.server);
    const ask = (question: Question): Promise<Json | undefined> => this.#parts.ask(call.id, question);
    const request = {
      tenant,
      run,
      tool: tool.id,
      digest: tool.digest,
      args: call.args,
      raw: call.raw,
      runtime: this.#parts.writer.state.runtime,
      signal: cancel.signal,
      continuesSession,
      beforeSend,
      whileWaiting,
      ask,
    };
    const startedAt = performance.now();
    const effect = tool.effect === "write" ? tool.effect : call.effect;
    const result = await callWithRetries(this.#parts.toolbox, request, effect);
    if (result.kind !== "unsent") this.#visited.add(tool.server);
    return { result, durationMs: Math.round((performance.now() - startedAt) * 100) / 100 };
  }
}
