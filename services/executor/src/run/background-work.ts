import { type EventOf, handOffs, hasBehavior } from "@reprise/contracts";
import { type CallState, referredCheckpoint, type RunState, standingWrites, undoCallId } from "@reprise/run";
import { pathOfTool } from "@reprise/util/tool-names";
import { bindCapability, pinEvent } from "../calls/pin-capability.ts";
import { requestEvents } from "../calls/request-events.ts";
import type { NewEvent, JournalWriter } from "../journal/journal-writer.ts";
import { noteFailure } from "../mending/recent-failures.ts";
import { reuseEvents } from "../mending/reuse.ts";
import { lateUndos, mayHaveLateUndos } from "../program/late-undos.ts";
import { firstTimerThatMatters } from "../program/leftover-timers.ts";
import { reviewPlan } from "../replanning/review-plan.ts";
import { inDoubtDecision, decisionOpenedEvent } from "./decisions.ts";
import type { RunDependencies } from "./dependencies.ts";
import { callAction } from "./next-action.ts";

export interface BackgroundListener {
  onDone(): void;
  onFault(error: unknown): void;
}

/** A function, where the entries depend on the state at the very moment that they are recorded. */
type Entries = readonly NewEvent[] | ((state: RunState) => readonly NewEvent[]);

const BRIEF_SLEEP_MS = 1000;
const LATE_UNDOS = "late undos";
const FAILURE = "failure";
const REVIEW = "review";

/** Work that a run has done elsewhere, each piece of which ends in journal entries. Asking twice starts it once. */
export class BackgroundWork {
  readonly #dependencies: RunDependencies;
  readonly #writer: JournalWriter;
  readonly #listener: BackgroundListener;
  readonly #underWay = new Set<string>();
  /** What is known of the timers that the program left when it returned. */
  #leftovers:
    { readonly waitUntil: number | undefined; readonly requests: number; readonly calls: number } | undefined;
  /** The results that the plan was last reviewed against. */
  #reviewed: RunState["recentOutcomes"] | undefined;
  #referred: string | undefined;
  #hasSoughtUndos = false;
  #hasNotedFailure = false;
  #isClosed = false;

  constructor(dependencies: RunDependencies, writer: JournalWriter, listener: BackgroundListener) {
    this.#dependencies = dependencies;
    this.#writer = writer;
    this.#listener = listener;
  }

  get isIdle(): boolean {
    return this.#underWay.size === 0;
  }

  /** One at a time, so that capabilities start in the order in which they were called. */
  pinCapabilities(): void {
    const wanted = this.#writer.state.wantedCapabilities.first();
    if (!wanted) return;
    this.#start("capability", async () => {
      const { state } = this.#writer;
      const binding = await bindCapability(this.#dependencies.control, state, wanted);
      if (binding.kind === "refused") return [binding.event];
      const cached = await this.#dependencies.cache.capabilities.lookUp(state, wanted, binding);
      return [cached ?? (await pinEvent(this.#dependencies.compiler, state, wanted.call, binding))];
    });
  }

  /** For a run that has its outcome and no write in flight. Gives true once all its undos are in the journal. */
  gatherUndos(): boolean {
    const { state, history } = this.#writer;
    if (!this.#hasSoughtUndos && mayHaveLateUndos(state, history)) {
      this.#start(LATE_UNDOS, () => lateUndos(this.#dependencies.sandbox, state, history));
    }
    this.#hasSoughtUndos = true;
    return !this.#underWay.has(LATE_UNDOS);
  }

  /** For a program that has returned: whether to wait for the timers that it left. Nothing while that is found out. */
  waitsForTimers(): boolean | undefined {
    const { state, history } = this.#writer;
    const { next } = state.timers;
    if (!next || !hasBehavior(state.runtime, "leftoverTimers")) return false;
    const now = { requests: state.signatures.size, calls: state.calls.size };
    const known = this.#leftovers;
    if (known?.waitUntil === undefined && known?.requests === now.requests) return false;
    // A loop that sleeps briefly between its calls is not tried out anew at each turn.
    const isBusy =
      known !== undefined && now.calls > known.calls && next.dueAt < this.#writer.now() + BRIEF_SLEEP_MS;
    if (isBusy) this.#leftovers = { ...now, waitUntil: next.dueAt };
    if (next.dueAt <= (this.#leftovers?.waitUntil ?? -Infinity)) return true;
    this.#start("leftover timers", async () => {
      const waitUntil = await firstTimerThatMatters(this.#dependencies.sandbox, history, state);
      this.#leftovers = { ...now, waitUntil };
      return [];
    });
    return undefined;
  }

  requestUndo(undo: EventOf<"undo.registered">): void {
    const { toolbox } = this.#dependencies;
    const { signature, args, permissionSet: stepSet } = undo;
    const wanted = {
      call: undoCallId(undo),
      signature,
      path: pathOfTool(undo.tool),
      args,
      origin: "undo",
    } as const;
    this.#start(wanted.call, async () => {
      const lookup = await toolbox.resolve(this.#writer.state.submission.tenant, wanted.path);
      return requestEvents(this.#writer.state, wanted, lookup, { toolbox, stepSet });
    });
  }

  /** The decision holds the tool's output schema, so that a result that a person gives can be checked. */
  openDoubt({ id, tool }: CallState): void {
    const { toolbox, decisions } = this.#dependencies;
    this.#start(`doubt ${id}`, async () => {
      const lookup = await toolbox.resolve(this.#writer.state.submission.tenant, pathOfTool(tool));
      const outputSchema = lookup.kind === "found" ? lookup.found.outputSchema : undefined;
      return (state) => {
        const call = state.calls.get(id);
        if (!call || callAction(state, call)?.kind !== "doubt") return [];
        const expiresAt = this.#writer.now() + decisions.expireAfterMs;
        return [decisionOpenedEvent(state, inDoubtDecision(call, outputSchema), expiresAt)];
      };
    });
  }

  /** Calls that take their results from the same run share one look at it. */
  reuse({ repeat }: CallState): void {
    const from = repeat?.from;
    this.#start(`reuse ${from}`, () => reuseEvents(this.#dependencies.journals, this.#writer.state, from));
  }

  /** For a run that is about to end. Gives true once a resend would find its writes, which must be before anyone hears of the end. */
  noteFailure(): boolean {
    const { state } = this.#writer;
    if (!this.#hasNotedFailure && state.outcome?.status === "failed") {
      const now = this.#writer.now();
      const writes = standingWrites({ ...state, endedAt: now });
      const note = () => noteFailure(this.#dependencies.bus.records, state.submission, writes, now);
      if (writes.length > 0) this.#start(FAILURE, () => note().then(() => []));
    }
    this.#hasNotedFailure = true;
    return !this.#underWay.has(FAILURE);
  }

  announceDecisions(): void {
    const { decisions, messenger } = this.#dependencies;
    if (!decisions.webhook) return;
    const { openDecisions, announced, submission } = this.#writer.state;
    const { tenant, run } = submission;
    for (const decision of openDecisions.filter(({ id }) => !announced.has(id)).values()) {
      this.#start(decision.id, async () => {
        await this.#writer.flush();
        const dedupeId = `${run}.${decision.id}`;
        await messenger.handOff(handOffs.decisionOpened, { tenant, run, decision }, { dedupeId });
        return [{ type: "decision.announced", decision: decision.id }];
      });
    }
  }

  /** Gives true once any proposal that the latest results call for is in the journal. */
  reviewPlan(): boolean {
    const { state } = this.#writer;
    if (this.#reviewed !== state.recentOutcomes && !this.#underWay.has(REVIEW)) {
      this.#reviewed = state.recentOutcomes;
      this.#start(REVIEW, async () => {
        const proposals = await reviewPlan(this.#dependencies.messenger, state);
        return ({ outcome }) => (outcome ? [] : proposals);
      });
    }
    return !this.#underWay.has(REVIEW);
  }

  /** Once under each claim, since the last holder may have died between its entry and its hand-off. */
  askModel(): void {
    const decision = referredCheckpoint(this.#writer.state)?.id;
    if (decision === undefined || decision === this.#referred) return;
    this.#referred = decision;
    const { tenant, run } = this.#writer.state.submission;
    this.#start(`model ${decision}`, async () => {
      await this.#writer.flush();
      const options = { dedupeId: `${run}.${decision}` };
      await this.#dependencies.messenger.handOff(
        handOffs.checkpointReferred,
        { tenant, run, decision },
        options,
      );
      return [];
    });
  }

  close(): void {
    this.#isClosed = true;
  }

  #start(id: string, work: () => Promise<Entries>): void {
    if (this.#underWay.has(id)) return;
    this.#underWay.add(id);
    const finish = (entries: Entries): void => {
      this.#underWay.delete(id);
      if (this.#isClosed || this.#writer.state.endedAt !== undefined) return;
      const events = typeof entries === "function" ? entries(this.#writer.state) : entries;
      for (const event of events) this.#writer.record(event);
      this.#listener.onDone();
    };
    work()
      .then(finish)
      .catch((error: unknown) => this.#listener.onFault(error));
  }
}
