import type { CallQuestion, RunEvent } from "@reprise/contracts";
import { type CallState, nextDecisionId, type RunState } from "@reprise/run";
import type { Json } from "@reprise/util/json";
import { pathOfTool } from "@reprise/util/tool-names";
import { Sender, type SenderOptions } from "../calls/sender.ts";
import type { JournalWriter } from "../journal/journal-writer.ts";
import { approvalDecision, questionDecision, repeatDecision } from "./decisions.ts";
import { callAction, type Action } from "./next-action.ts";
import { SessionOrder } from "./session-order.ts";

export interface SchedulerOptions extends Omit<SenderOptions, "ask" | "withdrawQuestion" | "onFinished"> {
  /** Whether a call that is ready may leave from this executor. */
  mayStart(call: CallState): boolean;
  openDoubt(call: CallState): void;
  reuse(call: CallState): void;
  perform(action: Action): void;
  onChange(): void;
}

interface Asking {
  /** All the calls that need one sign-in wait on one question. */
  readonly calls: Set<string>;
  readonly signInTo: string | undefined;
  readonly answered: Promise<Json | undefined>;
  answer(value: Json | undefined): void;
}

/** Keeps a run's open calls moving. It looks only at those that something has happened to. */
export class CallScheduler {
  readonly sender: Sender;
  readonly #options: SchedulerOptions;
  readonly #writer: JournalWriter;
  readonly #touched = new Set<string>();
  readonly #sessions = new SessionOrder();
  /** Servers' questions in mid-call, by decision. They cannot outlive the connection that asked them. */
  readonly #asking = new Map<string, Asking>();

  constructor(options: SchedulerOptions) {
    this.#options = options;
    this.#writer = options.writer;
    for (const id of options.writer.state.openCalls) this.#add(id);
    this.sender = new Sender({
      ...options,
      ask: (call, question) => this.#ask(call, question),
      withdrawQuestion: (call) =>
        this.#withdrawQuestions((asker) => asker === call, "The person has signed in."),
      onFinished: (call) => {
        this.#touched.add(call);
        this.#withdrawQuestions((asker) => asker === call);
        options.onChange();
      },
    });
  }

  /** Whether a write is under way, other than one that is itself waiting for a person. */
  get isWriting(): boolean {
    const asking = new Set([...this.#asking.values()].flatMap(({ calls }) => [...calls]));
    return this.sender.writesInFlight.values().some((call) => !asking.has(call));
  }

  /** Clears up after an earlier holder, whose calls may have landed at any time since. */
  async takeOver(): Promise<void> {
    const { state } = this.#writer;
    this.#withdrawQuestions((asker) => state.calls.has(asker));
    const interrupted = [...state.openWrites]
      .flatMap((id) => state.calls.get(id) ?? [])
      .filter((call) => call.wasSent);
    for (const readCache of this.#options.readCaches) {
      await Promise.all(interrupted.map(({ tool }) => readCache.invalidate(state.submission.tenant, tool)));
    }
  }

  observe(event: RunEvent, state: RunState): void {
    switch (event.type) {
      case "call.requested":
        this.#add(event.call);
        break;
      case "call.doubted":
        this.#touched.add(event.call);
        break;
      case "decision.resolved":
      case "decision.withdrawn": {
        for (const { id } of state.decisions.get(event.decision)?.decision.calls ?? []) this.#touched.add(id);
        const isAnswered = event.type === "decision.resolved" && event.answer.action === "answer";
        // Nobody has declined a sign-in that is withdrawn, so the other calls that waited on it try again.
        const triesAgain = event.type === "decision.withdrawn" && this.#asking.get(event.decision)?.signInTo;
        if (isAnswered) this.#answer(event.decision, event.answer.value);
        else this.#answer(event.decision, triesAgain ? true : undefined);
        break;
      }
      case "command.accepted":
        for (const id of state.openCalls) this.#touched.add(id);
        break;
      default:
    }
  }

  advance(): void {
    const gated = new Map<string, CallState>();
    const repeating = new Map<string, CallState>();
    const firsts = this.#sessions.firsts(this.#writer.state);
    for (const id of firsts) this.#touched.add(id);
    // An action can touch a call again, and a Set's iterator then comes to it again.
    for (const id of this.#touched) {
      this.#touched.delete(id);
      const { state } = this.#writer;
      const call = state.openCalls.has(id) && !this.sender.has(id) ? state.calls.get(id) : undefined;
      const action = call && callAction(state, call);
      if (!call || !action) continue;
      if (action.kind === "record" || action.kind === "decide") this.#options.perform(action);
      else if (action.kind === "doubt") this.#options.openDoubt(call);
      else if (action.kind === "reuse") this.#options.reuse(call);
      else if (action.kind === "ask_repeat") repeating.set(id, call);
      else if (action.kind === "gate") gated.set(id, call);
      else if ((!call.stateful || firsts.includes(id)) && this.#options.mayStart(call))
        this.sender.send(call);
    }
    if (repeating.size > 0)
      this.#options.perform({ kind: "decide", content: repeatDecision([...repeating.values()]) });
    if (gated.size > 0)
      this.#options.perform({
        kind: "decide",
        content: approvalDecision(this.#writer.state, [...gated.values()]),
      });
  }

  #add(id: string): void {
    const call = this.#writer.state.calls.get(id);
    if (call) this.#sessions.add(call);
    this.#touched.add(id);
  }

  #ask(call: string, question: CallQuestion): Promise<Json | undefined> {
    const { state } = this.#writer;
    const asker = state.calls.get(call);
    if (!asker || !this.sender.has(call) || (state.outcome && asker.origin !== "undo"))
      return Promise.resolve(undefined);
    const signInTo = question.signIn?.server;
    const open = signInTo && this.#asking.values().find((asking) => asking.signInTo === signInTo);
    if (open) {
      open.calls.add(call);
      this.#options.onChange();
      return open.answered;
    }
    const { promise, resolve } = Promise.withResolvers<Json | undefined>();
    this.#asking.set(nextDecisionId(state), {
      calls: new Set([call]),
      signInTo,
      answered: promise,
      answer: resolve,
    });
    const reason = `The server ${pathOfTool(asker.tool)[0]} asks this in the middle of a call to ${asker.tool}.`;
    this.#options.perform({
      kind: "decide",
      content: { ...questionDecision(call, "person", question), reason },
    });
    return promise;
  }

  /** The server may act on the answer, so the answer must be on the log first. */
  #answer(decision: string, value: Json | undefined): void {
    const asking = this.#asking.get(decision);
    this.#asking.delete(decision);
    if (!asking) return;
    this.#writer.flush().then(
      () => asking.answer(value),
      () => asking.answer(undefined),
    );
  }

  #withdrawQuestions(isGone: (asker: string) => boolean, reason = "The call that asked it is over."): void {
    for (const { id, askedBy } of this.#writer.state.openDecisions.values()) {
      if (askedBy === undefined || !isGone(askedBy)) continue;
      this.#writer.record({ type: "decision.withdrawn", decision: id, reason });
    }
  }
}
