import type { CapabilityParameter, TracedCall } from "@reprise/contracts";
import type { Json, JsonObject } from "@reprise/util/json";
import type { CallTargets } from "../programs/generalize.ts";
import type { ToolResults } from "../shapes/shape-store.ts";
import type { Lesson } from "./lesson.ts";

export type Link = readonly [from: string, to: string];

export interface EpisodeCall {
  readonly tool: string;
  /** Absent when an import did not give them. */
  readonly args?: JsonObject | undefined;
  readonly result?: Json | undefined;
  readonly status: TracedCall["status"];
  readonly sample?: TracedCall["sample"];
  readonly toolDigest?: TracedCall["toolDigest"];
}

/** How a program, or one call of a capability, went. */
export interface Attempt {
  /** `excused`: its caller or a person certainly kept it from working. */
  readonly outcome: "worked" | "failed" | "excused";
  /** Digests of what it was given or, if it failed, of those inputs that may be the cause. */
  readonly inputs: readonly string[];
  /** A digest of the fields and types of its last call's result. After a failure, only if that may be the cause. */
  readonly shape?: string | undefined;
}

export interface CapabilityAttempt extends Attempt {
  readonly name: string;
  /** Absent from those that were stored when every capability had one version. */
  readonly version?: number;
  readonly at: number;
  readonly durationMs: number;
}

/** What one run says about the program that it ran. */
export interface EpisodeProgram {
  readonly fingerprint: string;
  /** Each default is the value that this run had. */
  readonly parameters: readonly CapabilityParameter[];
  /** The tools that it tried to call, each once, in order. */
  readonly sequence: readonly string[];
  /** How many calls it made. An earlier release did not store it. */
  readonly callCount?: number;
  /** Whether its code names a tool, and not only capabilities. */
  readonly namesTools: boolean;
  readonly attempt?: Attempt;
  /** A digest of its result and its writes, if it worked and the result holds something. */
  readonly outcome?: string | undefined;
}

/** A run or an imported trace, reduced to what is learned from it. */
export interface Episode {
  readonly id: string;
  /** Counts a tenant's traces from 1, in the order of its history. */
  readonly position: number;
  readonly at: number;
  readonly source: "run" | "import";
  /** The id of the principal that submitted the run. */
  readonly by?: string | undefined;
  /** Empty when none was given. */
  readonly intent: string;
  readonly success: boolean;
  /** A person or a policy stopped it, which says nothing about whether its code works. */
  readonly wasStopped: boolean;
  readonly durationMs: number;
  /** Those that were called and worked, each once, in order. */
  readonly tools: readonly string[];
  /** Data flow between tools. */
  readonly links: readonly Link[];
  readonly operations: readonly string[];
  /** The last error of each tool that had one. */
  readonly errors: readonly { readonly tool: string; readonly message: string }[];
  /** The capabilities that it called. */
  readonly capabilities: readonly string[];
  readonly capabilityAttempts?: readonly CapabilityAttempt[];
  /** Those that failed. Only episodes that were stored without `capabilityAttempts` have it. */
  readonly failedCapabilities?: readonly string[];
  readonly program?: EpisodeProgram | undefined;
  /** Only runs have one. It is large, so a view does not keep it with the episode. */
  readonly lesson?: Lesson;
}

export interface DetailedEpisode extends Episode {
  readonly calls: readonly EpisodeCall[];
}

/** An episode before it is counted, with what only the tool graph, the shapes and promotion need. */
export interface Extraction {
  readonly episode: Omit<Episode, "position">;
  readonly calls: readonly EpisodeCall[];
  /** Its retention counts from here, if not from `episode.at`. */
  readonly importedAt?: number;
  readonly skipped: readonly string[];
  /** Data flow to and from operations. */
  readonly operationLinks: readonly Link[];
  /** An import has none, as it does not say how its tools were defined. */
  readonly toolResults?: readonly ToolResults[];
  /** What is behind `episode.program`, if it worked. */
  readonly source?: { readonly code: string; readonly reach: CallTargets } | undefined;
}

/** What a trace adds beyond its episode and calls, so that it can be taken back. `definitions` are keys of shapes. */
export type Share = Pick<Extraction, "skipped" | "operationLinks" | "source"> & {
  readonly definitions: readonly string[];
};
