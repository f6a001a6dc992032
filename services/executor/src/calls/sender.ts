import { type EventOf, limitError, type CallQuestion, RUNTIME_VERSION } from "@reprise/contracts";
import { type CallState, maySend } from "@reprise/run";
import { type Json, nestsDeeperThan } from "@reprise/util/json";
import { giveWayIfLarge, SLICE_CHARS, Slicer } from "@reprise/util/slicing";
import { pathOfTool } from "@reprise/util/tool-names";
import type { NewEvent, JournalWriter } from "../journal/journal-writer.ts";
import type { ResolvedTool, Toolbox, ToolResult } from "../tools/toolbox.ts";
import { actingPerson } from "./acting-person.ts";
import { changeSince, type Failure, failure, checkPolicy } from "./policy-check.ts";
import type { ReadAhead } from "./read-ahead.ts";
import type { Keep, ReadCache } from "./read-cache.ts";
import { Abandoned, callWithRetries, outcomeOf } from "./retry.ts";
import { awaitFirstSignIn, sendSignedIn, type SignInWait } from "./sign-in-wait.ts";
import { resolveOrStandIn, STAND_IN_DIGEST } from "./stand-in.ts";

const CALLS_PER_SLICE = 128;

/** The call was about to leave when the run was paused, ended or let go, or its arguments were changed. */
class Withheld extends Error {}

export interface SenderOptions {
  readonly writer: JournalWriter;
  readonly toolbox: Toolbox;
  readonly readAhead: ReadAhead;
  readonly readCaches: readonly ReadCache[];
  /** Gives the entry that puts a write to a person, or nothing if it may go. */
  checkWrite(call: CallState, tool: ResolvedTool, signal: AbortSignal): Promise<NewEvent | undefined>;
  isDraining(): boolean;
  ask(call: string, question: CallQuestion): Promise<Json | undefined>;
  withdrawQuestion(call: string): void;
  /** The call is no longer in flight, whether or not it has an outcome. */
  onFinished(call: string): void;
  onFault(error: unknown): void;
}

interface InFlightCall {
  readonly call: CallState;
  readonly cancel: AbortController;
  readonly markSent: () => void;
}

/** Sends a run's calls and journals how each one went. */
export class Sender {
  readonly #options: SenderOptions;
  readonly #inFlightCalls = new Map<string, InFlightCall>();
  readonly #writes = new Set<string>();
  /** The servers that this run has already called. */
  readonly #visited = new Set<string>();
  /** Writes wait for the log and reads do not, so without this a read could overtake the write before it. */
  #writesSent: Promise<void> = Promise.resolve();
  /** Some writes wait for a read to be made again, and those after them must not overtake them. */
  #writesChecked: Promise<unknown> = Promise.resolve();
  readonly #slicer = new Slicer();
  /** Thousands of calls at once start a slice at a time, in order. */
  #started: Promise<void> = Promise.resolve();

  constructor(options: SenderOptions) {
    this.#options = options;
    for (const { tool, wasSent, outcome, from } of options.writer.state.calls.values()) {
      if (wasSent || (outcome && from === undefined)) this.#visited.add(pathOfTool(tool)[0] ?? "");
    }
  }

  get isIdle(): boolean {
    return this.#inFlightCalls.size === 0;
  }

  get writesInFlight(): ReadonlySet<string> {
    return this.#writes;
  }

  has(call: string): boolean {
    return this.#inFlightCalls.has(call);
  }

  send(call: CallState): void {
    const sending = Promise.withResolvers<void>();
    const inFlight = { call, cancel: new AbortController(), markSent: sending.resolve };
    this.#inFlightCalls.set(call.id, inFlight);
    const turn = this.#writesSent;
    if (call.effect !== "read") {
      this.#writes.add(call.id);
      this.#writesSent = turn.then(() => sending.promise);
    }
    this.#dispatch(inFlight, turn)
      .catch((error: unknown) => (error instanceof Withheld ? undefined : Promise.reject(error)))
      .then(async (event) => {
        await giveWayIfLarge(event);
        this.#finish(inFlight, event);
      })
      .catch((error: unknown) => this.#options.onFault(error));
  }

  /** Their results are no longer wanted. A write is never cancelled, for that would only put it in doubt. */
  dropReads(isWanted: (call: CallState) => boolean = () => false): void {
    for (const [id, { call, cancel }] of this.#inFlightCalls) {
      if (call.effect !== "read" || isWanted(call)) continue;
      this.#inFlightCalls.delete(id);
      cancel.abort();
    }
  }

  #finish(inFlight: InFlightCall, event?: NewEvent): void {
    const { id } = inFlight.call;
    inFlight.markSent();
    if (this.#inFlightCalls.get(id) !== inFlight) return;
    this.#inFlightCalls.delete(id);
    this.#writes.delete(id);
    if (event) this.#record(this.#withinDepth(event));
    this.#options.onFinished(id);
  }

  /** A value that is too deep for `JSON.stringify` would make every append fail. */
  #withinDepth(event: NewEvent): NewEvent {
    if (event.type !== "call.settled") return event;
    const { outcome } = event;
    const { nestingDepth } = this.#options.writer.state.submission.limits;
    if (
      !nestsDeeperThan(
        outcome.kind === "value" ? outcome.value : (outcome.result ?? outcome.error.details),
        nestingDepth,
      )
    )
      return event;
    const error = limitError("nestingDepth", nestingDepth, "A tool's result is nested too deeply");
    return { ...event, outcome: { kind: "error", error } };
  }

  /** A passed limit ends the run first, so that the program never gets the chance to catch it. */
  #record(event: NewEvent): void {
    const { writer } = this.#options;
    const error =
      event.type === "call.settled" && event.outcome.kind === "error" ? event.outcome.error : undefined;
    if (error?.name === "LimitError")
      writer.record({ type: "run.concluded", outcome: { status: "failed", error } });
    writer.record(event);
  }

  async #dispatch(inFlight: InFlightCall, turn: Promise<void>): Promise<NewEvent> {
    const { readAhead, toolbox, writer } = this.#options;
    const { call } = inFlight;
    const early = call.effect === "read" && !call.raw ? readAhead.take(call.tool, call.args) : undefined;
    inFlight.cancel.signal.addEventListener("abort", () => early?.cancel.abort());

    this.#started = this.#started.then(() => this.#slicer.spend(SLICE_CHARS / CALLS_PER_SLICE));
    await this.#started;
    const { tenant } = writer.state.submission;
    const lookup = await resolveOrStandIn(toolbox, tenant, pathOfTool(call.tool), { forSending: true });
    if (lookup.kind !== "found")
      return this.#unsendable(call, failure("ToolError", lookup.message), "unsent");
    if (lookup.found.digest === STAND_IN_DIGEST) return this.#afterSignIn(inFlight, lookup.found, turn);
    const heldBack = this.#review(call, lookup.found);
    if (heldBack) return heldBack;
    if (call.effect !== "read") return this.#write(inFlight, lookup.found);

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
    return this.#read(inFlight, lookup.found);
  }

  async #afterSignIn(inFlight: InFlightCall, standIn: ResolvedTool, turn: Promise<void>): Promise<NewEvent> {
    const { call } = inFlight;
    if (await awaitFirstSignIn(this.#waitOf(inFlight, standIn, () => this.#withholdIfUnwanted(call))))
      return turn.then(() => this.#dispatch(inFlight, turn));
    const message = `The server "${standIn.server}" needs you to sign in first.`;
    return this.#unsendable(call, failure("ToolError", message), "unsent");
  }

  #withholdIfUnwanted({ id, args }: CallState): void {
    const { state } = this.#options.writer;
    const current = state.calls.get(id);
    if (current?.args !== args || !maySend(state, current) || this.#options.isDraining())
      throw new Withheld();
  }

  /** Policy has the last word, on the tool as it is now and on the final arguments. */
  #review(call: CallState, tool: ResolvedTool): NewEvent | undefined {
    const check = checkPolicy(this.#options.writer.state, tool, call.args, call.permissionSet);
    if (check.verdict === "deny") {
      return this.#unsendable(call, failure("PermissionError", check.reason), "policy");
    }
    const problem = this.#options.toolbox.checkArguments(tool, call.args);
    if (problem && call.verdict === "allow")
      return this.#unsendable(call, failure("ToolError", problem), "unsent");
    const reason = problem ?? changeSince(call, tool, check);
    if (reason === undefined) return undefined;
    if (call.phase === "sent") return { type: "call.doubted", call: call.id, reason };
    // Arguments that an approver's edit has spoilt go back to the approver.
    const verdict = problem ? "ask" : check.verdict;
    return {
      type: "call.reviewed",
      call: call.id,
      ...(call.toolDigest === STAND_IN_DIGEST && { tool: tool.id }),
      effect: tool.effect,
      verdict,
      rule: check.rule,
      toolDigest: tool.digest,
      declaresWrite: tool.declaresWrite,
      reason,
    };
  }

  /** An error would tell the program that nothing happened, which is not known of a call that was sent before. */
  #unsendable(call: CallState, outcome: Failure, from: EventOf<"call.settled">["from"]): NewEvent {
    if (!call.wasSent) return { type: "call.settled", call: call.id, outcome, from };
    return {
      type: "call.doubted",
      call: call.id,
      reason: `It cannot be sent again: ${outcome.error.message}`,
    };
  }

  async #read(inFlight: InFlightCall, tool: ResolvedTool): Promise<NewEvent> {
    const { id: call, args, raw } = inFlight.call;
    const keepers: Keep[] = [];
    // What is kept is a value as today's runtime makes it.
    const isPlain = !raw && this.#options.writer.state.runtime === RUNTIME_VERSION;
    for (const readCache of isPlain ? this.#options.readCaches : []) {
      const found = await readCache.lookUp({ state: this.#options.writer.state, tool, args });
      if ("value" in found) {
        return {
          type: "call.settled",
          call,
          outcome: { kind: "value", value: found.value },
          from: readCache.name,
        };
      }
      if (found.keep) keepers.push(found.keep);
    }
    const { result, durationMs } = await this.#call(inFlight, tool, async () => {});
    if (result.kind === "value") for (const keep of keepers) keep(result.value, durationMs);
    return { type: "call.settled", call, outcome: outcomeOf(tool.id, result), durationMs };
  }

  async #write(inFlight: InFlightCall, tool: ResolvedTool): Promise<NewEvent> {
    const { writer } = this.#options;
    const { id: call } = inFlight.call;
    const checking = this.#options.checkWrite(inFlight.call, tool, inFlight.cancel.signal);
    const checks = Promise.all([checking, this.#writesChecked]);
    this.#writesChecked = checks.then(
      () => {},
      () => {},
    );
    const [heldBack] = await checks;
    if (heldBack) return heldBack;

    let hasIntent = false;
    const withholdIfUnwanted = (): void => {
      if (!hasIntent) this.#withholdIfUnwanted(inFlight.call);
    };
    const beforeSend = async (): Promise<void> => {
      if (!hasIntent) {
        await this.#invalidate(tool);
        withholdIfUnwanted();
        writer.record({ type: "call.sent", call });
        hasIntent = true;
      } else if (writer.state.outcome && !maySend(writer.state, inFlight.call)) {
        throw new Abandoned("The run ended before the call could be tried again.");
      }
      await writer.flushUnderLease();
      inFlight.markSent();
    };
    const { result, durationMs } = await this.#call(inFlight, tool, beforeSend, withholdIfUnwanted);
    await this.#invalidate(tool);
    if (result.kind === "unknown") return { type: "call.doubted", call, reason: result.reason };
    const outcome = outcomeOf(tool.id, result);
    const hasLeft = hasIntent && result.kind !== "unsent";
    if (!hasLeft && outcome.kind === "error") return this.#unsendable(inFlight.call, outcome, "unsent");
    return { type: "call.settled", call, outcome, durationMs };
  }

  async #invalidate(tool: ResolvedTool): Promise<void> {
    const { tenant } = this.#options.writer.state.submission;
    await Promise.all(this.#options.readCaches.map((readCache) => readCache.invalidate(tenant, tool.id)));
  }

  #waitOf({ call, cancel }: InFlightCall, tool: ResolvedTool, whileWaiting?: () => void): SignInWait {
    const { toolbox, writer } = this.#options;
    return {
      toolbox,
      server: tool.server,
      request: {
        tenant: writer.state.submission.tenant,
        person: actingPerson(writer.state, tool, call.id),
        signal: cancel.signal,
        whileWaiting,
        ask: (question) => this.#options.ask(call.id, question),
      },
      mustSettle: () => call.effect !== "read" && this.#options.isDraining(),
      withdrawQuestion: () => this.#options.withdrawQuestion(call.id),
    };
  }

  async #call(
    inFlight: InFlightCall,
    tool: ResolvedTool,
    beforeSend: () => Promise<void>,
    whileWaiting?: () => void,
  ): Promise<{ result: ToolResult; durationMs: number }> {
    const { call } = inFlight;
    const { toolbox, writer } = this.#options;
    const waiting = this.#waitOf(inFlight, tool, whileWaiting);
    const request = {
      ...waiting.request,
      run: writer.state.submission.run,
      tool: tool.id,
      digest: tool.digest,
      verdict: call.verdict,
      args: call.args,
      raw: call.raw,
      runtime: writer.state.runtime,
      continuesSession: tool.stateful && this.#visited.has(tool.server),
      beforeSend,
    };
    const startedAt = performance.now();
    const effect = tool.effect === "write" ? tool.effect : call.effect;
    const result = await sendSignedIn(waiting, () => callWithRetries(toolbox, request, effect));
    if (result.kind !== "unsent") this.#visited.add(tool.server);
    return { result, durationMs: Math.round((performance.now() - startedAt) * 100) / 100 };
  }
}
