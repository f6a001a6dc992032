// How the executor drives a program: it gives one input, and the guest runs until its microtasks are drained.
// A guest is a pure function of its inputs. The same inputs give the same turns, apart from measured times.
import type {
  Audience,
  CallOutcome,
  Limits,
  PermissionSet,
  Plan,
  Question,
  RunError,
} from "@reprise/contracts";
import type { Json, JsonObject } from "@reprise/util/json";
import type { Confinement } from "./confinement/confinement.ts";

/** What a program sees as `state`. */
export interface GuestState {
  readonly messages: readonly Json[];
  readonly context: JsonObject;
}

/** What a program finds in `state.edits` once a call that someone edited has ended. */
export interface CallEdit {
  readonly tool: string;
  readonly args: JsonObject;
  readonly requestedArgs: JsonObject;
}

/** `now` is the guest's clock for the turn. */
export type GuestInput = { readonly now: number } & (
  | {
      readonly kind: "start";
      readonly plan: Plan;
      readonly args: Json;
      readonly seed: string;
      /** The runtime version that the run was planned under. */
      readonly runtime: number;
      /** An IANA name. */
      readonly timeZone: string;
      /** Stop before the first task of each layer, until `proceed`. */
      readonly holdAtLayers: boolean;
      /** When false, the steps of a task list run one at a time. */
      readonly parallel: boolean;
      readonly state?: GuestState;
      /** Only in a preview: a value that is a placeholder's text under this key reaches the program as one. */
      readonly placeholderKey?: string;
    }
  /** Answers a `call`, a `question`, or a `capability` that needs no running. An unknown id is ignored. */
  | { readonly kind: "settle"; readonly id: string; readonly outcome: CallOutcome; readonly edit?: CallEdit }
  | { readonly kind: "fire"; readonly id: string }
  /** Answers a `capability`: its code runs in the caller's context, and its requests name it in `within`. */
  | { readonly kind: "load"; readonly id: string; readonly plan: Plan; readonly args: Json }
  /** While a guest is held, only this and the next three kinds may be given. */
  | { readonly kind: "proceed" }
  | { readonly kind: "state"; readonly state: GuestState }
  /** Makes a program hold once, before the next layer that it has not entered. It runs none of its code. */
  | { readonly kind: "hold" }
  /** The next version of a task list's plan, which replaces every step that has not started. */
  | { readonly kind: "revise"; readonly plan: Plan }
);

/** Where in the program a request came from. */
export interface RequestSite {
  readonly node?: string;
  readonly step?: string;
  /** The id of the `capability` request whose code made this one. */
  readonly within?: string;
  /** The step's own permission set, which the capabilities that it calls inherit. */
  readonly permissionSet?: PermissionSet;
}

/** Ids are "1", "2" and so on, from one counter, in the order in which the program made the requests. */
export type GuestRequest = RequestSite &
  (
    | {
        readonly kind: "call";
        readonly id: string;
        readonly path: readonly string[];
        readonly args: JsonObject;
        /** The program wants the whole MCP result. */
        readonly raw?: boolean | undefined;
      }
    | { readonly kind: "capability"; readonly id: string; readonly name: string; readonly args: Json }
    | {
        readonly kind: "question";
        readonly id: string;
        readonly audience: Audience;
        readonly question: Question;
      }
    | { readonly kind: "timer"; readonly id: string; readonly delayMs: number }
    | { readonly kind: "clear_timer"; readonly id: string }
    | { readonly kind: "undo"; readonly id: string; readonly tool: string; readonly args: JsonObject }
    | { readonly kind: "read_ahead"; readonly path: readonly string[]; readonly args: JsonObject }
  );

export type GuestProgress =
  /** Control passed to a physical task, `offsetMs` of real time into the turn. */
  | { readonly kind: "task"; readonly task: string; readonly offsetMs: number }
  /** The code that was loaded for this request returned or threw. */
  | { readonly kind: "capability_ended"; readonly id: string; readonly outcome: CallOutcome }
  | { readonly kind: "step_started"; readonly step: string }
  | {
      readonly kind: "step_ended";
      readonly step: string;
      readonly outcome: CallOutcome | { readonly kind: "skipped" };
    };

export interface Turn {
  readonly requests: readonly GuestRequest[];
  readonly logs: readonly string[];
  readonly progress: readonly GuestProgress[];
  readonly elapsedMs: number;
  /** The layer before which the guest is held, in the middle of whatever it was doing. */
  readonly heldAt?: number;
  /**
   * Set in the turn in which the program returned or threw. Calls that it left open can still be settled. If a
   * rejection is unhandled once they all are, that turn has it as an error, which takes the place of the value.
   */
  readonly outcome?: CallOutcome;
  /** A limit was passed, or a timer's callback threw. The guest takes no more input. */
  readonly fatal?: RunError;
  /** In a preview: the text of a placeholder whose real value may have led the program another way. */
  readonly guessed?: string;
  /** How often each logical node of the run's own plan ran in this turn. */
  readonly counts: Readonly<Record<string, number>>;
}

/** The process behind a guest died for a reason that is not known to be this guest's. The run can be resumed. */
export class SandboxLostError extends Error {
  override readonly name = "SandboxLostError";
}

export type Settlement = Extract<GuestInput, { kind: "settle" }>;

/** One fresh context in one isolate. */
export interface Guest {
  /**
   * One at a time. `upcoming` are the results that will be given next, in order, unless the guest is held first.
   * It may start on them at once, which nothing outside it can tell.
   */
  step(input: GuestInput, upcoming?: readonly Settlement[]): Promise<Turn>;
  /** Until its next step it keeps no process alive. If its process is ended meanwhile, that step may be lost. */
  suspend(): void;
  /** Also interrupts a turn that is running, whose `step` then rejects. */
  close(): void;
}

export interface Sandbox {
  /** What the first process found. It rejects if none starts, or if confinement is required and not to be had. */
  confinement(): Promise<Confinement>;
  /** The guest enforces `cpuMs`, `memoryMb`, `valueBytes`, `nestingDepth`, `logBytes`, `calls` and `timers`. */
  open(tenant: string, limits: Limits): Guest;
  close(): Promise<void>;
}
