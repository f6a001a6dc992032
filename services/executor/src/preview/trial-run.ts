// Runs a copy of a program on from its journal. Reads that need no approval are made, and every other call is noted.
import { setImmediate } from "node:timers/promises";
import {
  type CallOutcome,
  type Incompleteness,
  type LogicalNode,
  type PreviewedCall,
  RefusedError,
  type RunError,
  type RunEvent,
} from "@reprise/contracts";
import type { CallState, RunState } from "@reprise/run";
import { Placeholders, type Sandbox, SandboxLostError } from "@reprise/sandbox";
import { bindCapability, pinEvent } from "../calls/pin-capability.ts";
import { Repeats } from "../mending/repeats.ts";
import { MAIN } from "../program/inputs.ts";
import { type CopiedTurn, ProgramCopy } from "../program/program-copy.ts";
import { wantedCall } from "../program/turn-recorder.ts";
import type { RunDependencies } from "../run/dependencies.ts";
import { programAction } from "../run/next-action.ts";
import { usersOf } from "./guesses.ts";
import { BoundError, PREVIEW_LIMITS } from "./limits.ts";
import { TrialReads } from "./trial-reads.ts";
import { UnsentCalls } from "./unsent-calls.ts";
import { previewedUndo, requestInPreview } from "./verdicts.ts";

export type TrialDependencies = Pick<
  RunDependencies,
  "sandbox" | "toolbox" | "control" | "compiler" | "journals" | "bus"
>;

export interface Findings {
  readonly calls: readonly PreviewedCall[];
  /** Every call that the program asked for, sent or not. */
  readonly requested: readonly CallState[];
  readonly undos: PreviewedCall[];
  readonly incomplete?: Incompleteness | undefined;
  readonly error?: RunError | undefined;
}

function withPlaceholders(sandbox: Sandbox, placeholderKey: string): Pick<Sandbox, "open"> {
  return {
    open(tenant, limits) {
      const guest = sandbox.open(tenant, limits);
      return {
        step: (input, upcoming) =>
          guest.step(input.kind === "start" ? { ...input, placeholderKey } : input, upcoming),
        suspend: () => guest.suspend(),
        close: () => guest.close(),
      };
    },
  };
}

const placeOf = ({ tool, line }: CallState): string =>
  line === undefined ? tool : `${tool} on line ${line}`;

class TrialRun implements Disposable {
  readonly #dependencies: TrialDependencies;
  readonly #signal: AbortSignal;
  readonly #placeholders = new Placeholders();
  readonly #unsent = new UnsentCalls(this.#placeholders);
  readonly #copy: ProgramCopy;
  readonly #reads: TrialReads;
  readonly #repeats: Repeats;
  #error: RunError | undefined;
  /** Why it stopped before the program's end. */
  #stop: Incompleteness | undefined;
  /** The first read that had to be answered with a placeholder, though it needs no approval. */
  #missedRead: Incompleteness | undefined;
  #guessed: string | undefined;
  #hasReadStale = false;
  /** Reads of the very thing that an unsent write changes. */
  readonly #outdated: CallState[] = [];
  #timersInARow = 0;

  constructor(
    dependencies: TrialDependencies,
    events: readonly RunEvent[],
    state: RunState,
    signal: AbortSignal,
  ) {
    this.#dependencies = dependencies;
    this.#signal = signal;
    // It shows all that the program itself has yet to do, whatever an earlier preview covered.
    const from = {
      ...state,
      isPaused: false,
      approvedPreview: undefined,
      injections: state.injections.clear(),
    };
    this.#copy = new ProgramCopy(
      withPlaceholders(dependencies.sandbox, this.#placeholders.key),
      events,
      from,
    );
    this.#reads = new TrialReads(dependencies.toolbox, signal);
    this.#repeats = new Repeats(dependencies.journals, dependencies.bus.records);
  }

  async run(): Promise<Findings> {
    const interrupt = (): void => this.#copy.program.close();
    this.#signal.addEventListener("abort", interrupt);
    const undos: PreviewedCall[] = [];
    try {
      await this.#runProgram().catch((error: unknown) => this.#stopAtBound(error));
      for (const undo of this.#copy.state.undos.reverse()) {
        this.#unsent.reserve(undo.args, undos.length);
        undos.push(
          await previewedUndo(this.#dependencies.toolbox, this.#placeholders, this.#copy.state, undo),
        );
      }
    } catch (error) {
      this.#stopAtBound(error);
    } finally {
      this.#signal.removeEventListener("abort", interrupt);
    }
    const requested = [...this.#copy.state.calls.values()];
    return { calls: this.#unsent.calls, requested, undos, ...this.#conclusion() };
  }

  [Symbol.dispose](): void {
    this.#reads.cancel();
    this.#copy.program.close();
  }

  async #runProgram(): Promise<void> {
    // A run that has its outcome has only its undos left.
    if (this.#copy.state.outcome) return this.#noteOpenWrites();
    do {
      this.#signal.throwIfAborted();
      for await (const copied of this.#copy.turns()) {
        const { turn, instanceId } = copied;
        if (instanceId !== MAIN) continue;
        this.#guessed = turn.guessed ?? (turn.fatal ? this.#guessed : undefined);
        this.#error = turn.fatal ?? (turn.outcome?.kind === "error" ? turn.outcome.error : undefined);
        if (turn.fatal) return;
        await this.#request(copied);
        // The writes that a program has started when it throws still go out.
        if (this.#error) return this.#noteOpenWrites();
      }
      this.#signal.throwIfAborted();
    } while (await this.#giveInput());
  }

  #stopAtBound(error: unknown): void {
    if (error instanceof SandboxLostError && !this.#signal.aborted)
      throw new RefusedError("unavailable", `The preview lost its sandbox. Ask again. ${error.message}`);
    const isBound = error instanceof BoundError;
    if (!isBound && !this.#signal.aborted) throw error;
    const bound = isBound ? error.message : `${PREVIEW_LIMITS.timeMs / 1000} s`;
    this.#stop ??= { reason: "bound", message: `The preview stopped at its limit of ${bound}.` };
  }

  #openCalls(): CallState[] {
    const { openCalls, calls } = this.#copy.state;
    return [...openCalls].flatMap((id) => calls.get(id) ?? []);
  }

  async #noteOpenWrites(): Promise<void> {
    for (const call of this.#openCalls().filter(({ effect, outcome }) => effect !== "read" && !outcome)) {
      await this.#yieldThread();
      this.#note(call);
    }
  }

  async #request({ newRequests }: CopiedTurn): Promise<void> {
    const { toolbox } = this.#dependencies;
    for (const request of newRequests) {
      if (request.kind !== "call") continue;
      await this.#yieldThread();
      const { state } = this.#copy;
      const events = await requestInPreview(
        toolbox,
        this.#placeholders,
        state,
        wantedCall(state, MAIN, request),
        request.permissionSet,
      );
      for (const event of events) this.#copy.record(event);
      for (const event of this.#repeats.eventsFor(this.#copy.state, request.id)) this.#copy.record(event);
    }
  }

  /** One turn can ask for thousands of calls, and other runs share this thread. */
  async #yieldThread(): Promise<void> {
    await setImmediate();
    this.#signal.throwIfAborted();
  }

  /** Gives false if nothing is left that the program could be given. */
  async #giveInput(): Promise<boolean> {
    const copy = this.#copy;
    const { state, program } = copy;
    const capability = state.wantedCapabilities.first();
    const answered = state.questions.findEntry(({ outcome }) => outcome !== undefined);
    if (program.heldAt !== undefined) copy.record({ type: "layer.entered", layer: program.heldAt });
    else if (!state.openCalls.isEmpty()) await this.#settleOpenCalls();
    else if (answered)
      copy.record({ type: "call.settled", call: answered[0], outcome: answered[1].outcome! });
    else if (capability) {
      const binding = await bindCapability(this.#dependencies.control, state, capability);
      const { compiler } = this.#dependencies;
      copy.record(
        binding.kind === "bound" ? await pinEvent(compiler, state, capability.call, binding) : binding.event,
      );
    } else return this.#passTime();
    const { outcome } = copy.state;
    if (outcome && outcome.status !== "completed") this.#error = outcome.error;
    return this.#error === undefined;
  }

  #passTime(): boolean {
    const { state, program } = this.#copy;
    const hasReturned = program.outcomeOf(MAIN) !== undefined;
    const question = state.questions.first()?.question.question;
    if (question !== undefined && !hasReturned) {
      const message = `What follows depends on the answer to: ${this.#placeholders.describe(question)}`;
      this.#stop = { reason: "question", message };
    } else if (this.#timersInARow++ >= PREVIEW_LIMITS.timersInARow) {
      const message = `The program still waits after ${PREVIEW_LIMITS.timersInARow} timers, for something that takes real time.`;
      if (!hasReturned) this.#stop = { reason: "timer", message };
    } else if (this.#copy.fireNextTimer() !== undefined) {
      return true;
    } else if (!hasReturned) {
      const action = programAction(state, program, state.updatedAt);
      const event = action?.kind === "record" ? action.event : undefined;
      if (event?.type === "run.concluded" && "error" in event.outcome) this.#error = event.outcome.error;
    }
    return false;
  }

  /** The reads are made together, and the program gets all the results in the order in which it asked. */
  async #settleOpenCalls(): Promise<void> {
    const isReadable = (call: CallState): boolean =>
      call.effect === "read" &&
      call.verdict === "allow" &&
      !call.stateful &&
      !this.#placeholders.occurIn(call.args);
    const { state } = this.#copy;
    const calls = this.#openCalls();
    const reads = new Map(calls.filter(isReadable).map((call) => [call, this.#reads.make(state, call)]));
    for (const call of calls) {
      await this.#yieldThread();
      const outcome = call.outcome ?? this.#usable(call, await reads.get(call));
      if (outcome) this.#copy.record({ type: "call.settled", call: call.id, outcome, from: call.from });
      else this.#note(call);
      if (outcome?.kind === "error" && outcome.error.name === "LimitError")
        return void (this.#error = outcome.error);
    }
  }

  /** Nothing, if the call gets a placeholder instead. */
  #usable(call: CallState, outcome: CallOutcome | undefined): CallOutcome | undefined {
    if (call.effect === "read" && call.stateful) {
      const message = `${placeOf(call)} reads from a server that keeps a session, which a preview never calls.`;
      this.#missedRead ??= { reason: "stateful_read", message };
    }
    if (!outcome || !this.#unsent.mayAffect(call)) return outcome;
    this.#hasReadStale = true;
    if (this.#unsent.surelyAffects(call)) this.#outdated.push(call);
    if (outcome.kind === "value") return outcome;
    const message = `${placeOf(call)} fails now, perhaps only because an earlier write has not been made: ${outcome.error.message}`;
    this.#missedRead ??= { reason: "unsent_write", message };
    return undefined;
  }

  #note(call: CallState): void {
    this.#unsent.reserve(call.args);
    this.#unsent.note(this.#copy, call);
    if (call.effect !== "read") {
      this.#timersInARow = 0;
      // So that a later write to the same thing is not compared with a read from before this one.
      this.#copy.record({ type: "call.sent", call: call.id });
    }
    const outcome = { kind: "value", value: this.#placeholders.for(call.id) } as const;
    this.#copy.record({ type: "call.settled", call: call.id, outcome, from: "unsent" });
  }

  #nodesOf(calls: readonly { readonly id: string }[]): Set<string> {
    return new Set(calls.flatMap(({ id }) => this.#copy.state.calls.get(id)?.node ?? []));
  }

  #usersOf(calls: readonly { readonly id: string }[]): LogicalNode[] {
    const [plan] = this.#copy.state.plans;
    return plan ? usersOf(plan.logical, this.#nodesOf(calls)) : [];
  }

  #isTakenBranch({ kind, id }: LogicalNode): boolean {
    return kind === "decision" && Boolean(this.#copy.program.counts[id]);
  }

  #outdatedValue(): Incompleteness | undefined {
    const unsent = this.#nodesOf(this.#unsent.calls);
    const user = this.#usersOf(this.#outdated).find(
      (node) => unsent.has(node.id) || this.#isTakenBranch(node),
    );
    const message = "What the program does depends on a read of something that an earlier write will change.";
    return user && { reason: "unsent_write", message };
  }

  #unknownValue(): Incompleteness | undefined {
    const { state } = this.#copy;
    const branch = this.#usersOf(this.#unsent.calls).find((node) => this.#isTakenBranch(node));
    const unknown = state.calls.get(this.#unsent.firstUnknown ?? "");
    const message = [
      branch && `Line ${branch.range?.start.line} branches on a result that is not known yet.`,
      this.#guessed &&
        `What the program does depends on ${this.#placeholders.describe(this.#guessed)}, which is not known yet.`,
      unknown && `The arguments of ${placeOf(unknown)} are worked out from a result that is not known yet.`,
    ].find(Boolean);
    return message ? { reason: "unknown_value", message } : undefined;
  }

  /** An error is the program's own only if nothing that was guessed can have led to it. */
  #conclusion(): Pick<Findings, "incomplete" | "error"> {
    const guess = this.#missedRead ?? this.#unknownValue() ?? this.#outdatedValue();
    const met = this.#error;
    if (!met || this.#stop) return { incomplete: this.#stop ?? guess };
    const error = { ...met, message: this.#placeholders.describe(met.message) };
    const doubt = guess ?? this.#doubtAbout(met);
    if (doubt) return { incomplete: { ...doubt, possibleError: error } };
    return { incomplete: { reason: "error", message: "The program fails before its end." }, error };
  }

  #doubtAbout({ message }: RunError): Incompleteness | undefined {
    if (this.#placeholders.mayBeQuotedIn(message))
      return { reason: "unknown_value", message: "The program fails on a result that is not known yet." };
    return this.#hasReadStale
      ? {
          reason: "unsent_write",
          message: "The program fails after a read that an earlier write may change.",
        }
      : undefined;
  }
}

/** `state` is the fold of `events`. `signal` ends the trial, which then gives what it has found so far. */
export async function runTrial(
  dependencies: TrialDependencies,
  events: readonly RunEvent[],
  state: RunState,
  signal: AbortSignal,
): Promise<Findings> {
  using trial = new TrialRun(dependencies, events, state, signal);
  return await trial.run();
}
