// What the worker that reads a file of capabilities shares with the learner, which must not load the parser.
import type { CapabilityParameter } from "@reprise/contracts";
import type { CallTargets } from "./generalize.ts";

export const FILE_FORMAT = 1;
/** Every service keeps every capability in memory. */
export const CODE_CHARS_MAX = 64_000;

export interface FileProgram {
  readonly name: string;
  readonly intent: string;
  readonly code: string;
  readonly fingerprint: string;
  readonly parameters: readonly CapabilityParameter[];
  readonly reach: CallTargets;
  /** What was taken differently from how the file has it. */
  readonly notes: readonly string[];
}

/** The first of the programs with one name is the file's current version of it. */
export type FileReading =
  { readonly programs: readonly FileProgram[] } | { readonly problems: readonly string[] };
