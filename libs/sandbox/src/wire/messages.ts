// What the executor, the sandbox process and the guest runtime say to one another. Types only.
import type { Behavior, CompiledCode, ExecutableStep, Limits } from "@reprise/contracts";
import type { Json } from "@reprise/util/json";
import type { GuestInput, GuestState } from "../protocol.ts";

export type GuestLimit = Exclude<keyof Limits, "sourceBytes" | "journalBytes" | "capabilityDepth">;

/** Absent fields are null: reading a missing one would reach a prototype that the program may have patched. */
export interface WireStep extends Pick<ExecutableStep, "id" | "dependsOn" | "run"> {
  /** An index into the plan's tasks. */
  readonly task: number;
  readonly when: CompiledCode | null;
  readonly permissionSet: string | null;
}

/** The part of a plan that running it needs. */
export type WirePlan = {
  readonly nodes: readonly string[];
  readonly tasks: readonly { readonly id: string; readonly layer: number }[];
} & (
  | { readonly kind: "program"; readonly code: CompiledCode }
  | { readonly kind: "steps"; readonly steps: readonly WireStep[] }
);

export type SeedWords = readonly [number, number, number, number];

export type GuestBehaviors = Readonly<
  Record<
    Extract<
      Behavior,
      | "unhandledRejections"
      | "faithfulValues"
      | "exactIntegers"
      | "callOptions"
      | "visibleEdits"
      | "nodeGlobals"
    >,
    boolean
  >
>;

export interface StartMessage {
  readonly kind: "start";
  readonly behaviors: GuestBehaviors;
  readonly plan: WirePlan;
  readonly args: Json;
  readonly seed: SeedWords;
  readonly holdAtLayers: boolean;
  readonly parallel: boolean;
  readonly limits: Limits;
  readonly state: GuestState | null;
  readonly placeholderKey?: string;
}

export type GuestMessage = { readonly now: number } & (
  | StartMessage
  | Exclude<GuestInput, { plan: unknown }>
  | { readonly kind: "load"; readonly id: string; readonly plan: WirePlan; readonly args: Json }
  | { readonly kind: "revise"; readonly plan: WirePlan }
);

export interface OpenRequest {
  readonly cpuMs: number;
  readonly memoryMb: number;
}

/** The lists of a turn's report. */
export type ReportSection = "requests" | "logs" | "progress";

export type LibraryName = "console" | "url" | "text" | "clone" | "base64" | "buffer" | "abort" | "crypto";

/** From the executor to the sandbox process. `ahead` is a step that waits its turn, and lapses if the guest pauses. */
export type HostFrameKind = "open" | "step" | "ahead" | "close";

/**
 * From the sandbox process: first that it is `ready`, with its confinement. Then
 * a turn's `report`, a `fault` of ours in one guest, a heartbeat during a long turn,
 * word that a guest's turn is `burning` CPU, a `census` of its isolates, or word that it is about to end: `retiring`
 * because of one known guest, `outgrown` because it has passed the memory limits of all its guests together.
 */
export type ProcessFrameKind =
  "ready" | "report" | "fault" | "alive" | "burning" | "census" | "retiring" | "outgrown";
