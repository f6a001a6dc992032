// A run's state is the fold of its journal. Persistent collections keep each step cheap in a run of 10,000 calls.
import {
  type Answer,
  type Audience,
  type CallOutcome,
  type ChangedRead,
  type Command,
  type Decision,
  type EarlierWrite,
  type EventOf,
  type ExpectedCall,
  type Plan,
  type Principal,
  type Question,
  type Refusal,
  type RunOutcome,
  RUNTIME_VERSION,
  type ShownCall,
  type Submission,
  type UsedCapability,
} from "@reprise/contracts";
import { List, Map, OrderedMap, OrderedSet, Set } from "immutable";
import type { Json, JsonObject } from "@reprise/util/json";
import { NO_TIMERS, type Timers } from "./timers.ts";

/**
 * - `gated`: needs a person's approval.
 * - `repeating`: may repeat an earlier run's write, so the agent must decide.
 * - `reusing`: the agent has chosen that write's result, which the call has not yet been given.
 * - `ready`: may be sent. A read stays so while it is in flight.
 * - `sent`: a write whose intent is journalled.
 * - `doubted`: a write that may or may not have happened.
 * - `decided`: a decision gave it an outcome, which the program has not yet had.
 */
export type CallPhase =
  "gated" | "repeating" | "reusing" | "ready" | "sent" | "doubted" | "decided" | "settled";

/**
 * What a run has done about an earlier run's write.
 * - `asked`: a call may repeat it, and waits for the agent.
 * - `taken`: a call has taken it over.
 * - `resent`: the agent had the same write sent again.
 * - `ruled_out`: the agent had a similar write sent. The very same one can still take it over.
 */
export type Pairing = "asked" | "taken" | "resent" | "ruled_out";

export interface CallState extends Omit<EventOf<"call.requested">, "type" | "at" | "call" | "signature"> {
  readonly id: string;
  readonly phase: CallPhase;
  /** The open decision that it waits for. */
  readonly decision?: string | undefined;
  /** Why it is gated again, or in doubt. */
  readonly reason?: string | undefined;
  /** What a person has been shown to have changed under it. It is not asked about twice. */
  readonly changes?: readonly ChangedRead[] | undefined;
  /** What the program asked for, if `args` are someone's edit. */
  readonly requestedArgs?: JsonObject | undefined;
  /** The decision whose preview approved it. */
  readonly coveredBy?: string | undefined;
  readonly repeat?: EventOf<"call.repeating">["repeat"];
  readonly takenOver?: EarlierWrite;
  readonly wasSent?: boolean;
  /** When this run last sent it. */
  readonly sentAt?: number;
  readonly outcome?: CallOutcome;
  readonly from?: EventOf<"call.settled">["from"];
  readonly durationMs?: number | undefined;
}

export interface ApprovedPreview {
  readonly decision: string;
  /** By tool, and then by their ids in the preview. */
  readonly unmatched: Map<string, OrderedMap<string, ExpectedCall>>;
  /** The real call that each of the others turned out to be. */
  readonly matched: Map<string, string>;
}

export interface OpenQuestion {
  readonly audience: Audience;
  readonly question: Question;
  readonly decision?: string;
  readonly outcome?: CallOutcome;
}

/** `at` is when it got its status. */
export type DecisionState = { readonly decision: Decision; readonly at: number } & (
  | { readonly status: "open" }
  | {
      readonly status: "resolved";
      readonly answer: Answer;
      readonly by?: Principal | undefined;
    }
  | { readonly status: "withdrawn"; readonly reason: string }
);

export interface CommandState {
  readonly command: Command;
  /** Of one that was accepted. */
  readonly by?: Principal;
  /** Absent if it was accepted. */
  readonly refusal?: Refusal;
}

/** Tasks that were injected into a program and have not ended. */
export interface Injection {
  readonly plan: Plan;
  readonly isStarted: boolean;
}

export interface PinnedCapability {
  readonly name: string;
  readonly version: number;
  readonly within?: string | undefined;
  readonly hasEnded?: boolean;
  readonly hasThrown?: boolean;
}

/** `callsBefore` is how many calls the run had requested by then. */
export type RegisteredUndo = EventOf<"undo.registered"> & { readonly callsBefore: number };

export type StepState = { readonly kind: "running" } | EventOf<"step.ended">["outcome"];

export interface RunState {
  readonly submission: Submission;
  readonly updatedAt: number;
  /** Version 1 first. */
  readonly plans: readonly Plan[];
  /** The runtime version that it was planned under. */
  readonly runtime: number;
  readonly scope?: readonly string[] | undefined;
  /** For a fork: what its original did after the decision. */
  readonly laterWrites?: readonly ShownCall[];
  readonly laterUndos?: readonly ShownCall[] | undefined;
  /** The runs that it continues, and their writes by `earlierWriteId`. */
  readonly continuedRuns: List<string>;
  readonly earlierWrites: OrderedMap<string, EarlierWrite>;
  readonly pairings: Map<string, Pairing>;
  /** With the same seed, a mended program draws the same random values, and so makes the same writes. */
  readonly inheritedSeed?: string | undefined;

  readonly epoch: number;
  readonly claim?: { readonly executor: string; readonly lease: string } | undefined;
  /** Claims in a row that added nothing to the journal. */
  readonly stalledClaims: number;
  readonly seed?: string;
  /** For a fork, when its original started. */
  readonly startedAt?: number;
  readonly isWaiting: boolean;
  readonly isPaused: boolean;
  /** Once set, the program gets no more input. */
  readonly outcome?: RunOutcome | undefined;
  readonly finishesWrites?: boolean | undefined;
  readonly endedAt?: number;

  /** Of every request that the program has made, by its id. */
  readonly signatures: Map<string, string>;
  readonly calls: OrderedMap<string, CallState>;
  readonly openCalls: OrderedSet<string>;
  readonly openWrites: OrderedSet<string>;
  /** Writes that were in doubt, and that a person said had happened. */
  readonly resolvedWrites: List<string>;
  readonly editedCalls: OrderedSet<string>;
  /** For each tool whose arguments could be checked only in part, why. */
  readonly partlyChecked: OrderedMap<string, string>;
  readonly questions: OrderedMap<string, OpenQuestion>;
  /** Capability calls that are not yet pinned to a version, and those that are, by call id. */
  readonly wantedCapabilities: OrderedMap<string, EventOf<"capability.requested">>;
  readonly capabilities: OrderedMap<string, PinnedCapability>;
  /** Each version that has run or has been answered from the cache, once, in the order of first use. */
  readonly usedCapabilities: readonly UsedCapability[];
  readonly timers: Timers;
  /** Those that have not been started, oldest first. */
  readonly undos: List<EventOf<"undo.registered">>;
  readonly registeredUndos: List<RegisteredUndo>;
  readonly unusedReads: List<{ readonly tool: string; readonly args: JsonObject }>;

  readonly decisions: OrderedMap<string, DecisionState>;
  readonly openDecisions: OrderedMap<string, Decision>;
  readonly announced: Set<string>;
  /** The checkpoints that were put to the run's model, and when. */
  readonly referrals: OrderedMap<string, number>;
  /** The ids of the warnings that a person has seen, and approved all the same. */
  readonly acceptedWarnings: Set<string>;
  /** How many more calls need no approval, by `grantKey`. */
  readonly grants: Map<string, number>;
  readonly approvedPreview?: ApprovedPreview | undefined;
  readonly commands: OrderedMap<string, CommandState>;
  readonly injections: OrderedMap<string, Injection>;
  /** Tasks of a task list that a command added or changed. No grant covers their calls. */
  readonly alteredSteps: Map<string, "injected" | "modified">;
  readonly proposal?: Json | undefined;
  /** The requirements that results have brought a proposal for. */
  readonly proposedFor: Set<string>;

  readonly logs: List<string>;
  readonly counts: Readonly<Record<string, number>>;
  readonly tasks: OrderedMap<string, { readonly runningSince?: number; readonly durationMs: number }>;
  /** How often control has passed to a task. */
  readonly taskEntries: number;
  readonly steps: OrderedMap<string, StepState>;
  /** The steps that gave a value, in the order in which they did. */
  readonly finishedSteps: List<string>;
  readonly finishedLayers: Set<number>;
  /** The layer whose checkpoint was approved, until the program enters it. */
  readonly approvedLayer?: number | undefined;
  /** What has finished since the last checkpoint. */
  readonly recentOutcomes: OrderedMap<string, CallOutcome>;
  readonly messages: List<JsonObject>;
  readonly context: JsonObject;
}

export function initialState(submission: Submission): RunState {
  return {
    submission,
    updatedAt: submission.at,
    plans: [],
    runtime: RUNTIME_VERSION,
    continuedRuns: List(),
    earlierWrites: OrderedMap(),
    pairings: Map(),
    epoch: 0,
    stalledClaims: 0,
    isWaiting: false,
    isPaused: false,
    signatures: Map(),
    calls: OrderedMap(),
    openCalls: OrderedSet(),
    openWrites: OrderedSet(),
    resolvedWrites: List(),
    editedCalls: OrderedSet(),
    partlyChecked: OrderedMap(),
    questions: OrderedMap(),
    wantedCapabilities: OrderedMap(),
    capabilities: OrderedMap(),
    usedCapabilities: [],
    timers: NO_TIMERS,
    undos: List(),
    registeredUndos: List(),
    unusedReads: List(),
    decisions: OrderedMap(),
    openDecisions: OrderedMap(),
    announced: Set(),
    referrals: OrderedMap(),
    acceptedWarnings: Set(),
    grants: Map(),
    commands: OrderedMap(),
    injections: OrderedMap(),
    alteredSteps: Map(),
    proposedFor: Set(),
    logs: List(),
    counts: {},
    tasks: OrderedMap(),
    taskEntries: 0,
    steps: OrderedMap(),
    finishedSteps: List(),
    finishedLayers: Set(),
    recentOutcomes: OrderedMap(),
    messages: List(),
    context: {},
  };
}

/** A grant covers a tool as it was defined when the person saw it. */
export function grantKey({ tool, toolDigest = "" }: Pick<ShownCall, "tool" | "toolDigest">): string {
  return `${toolDigest} ${tool}`;
}

/** How often a logical node has run. In a task list its id is the user's, and may be "constructor". */
export function countOf({ counts }: RunState, node: string): number {
  return Object.hasOwn(counts, node) ? counts[node]! : 0;
}
