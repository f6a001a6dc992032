import { z } from "zod";

const MB = 1024 * 1024;
const positive = z.number().int().positive();

export const limits = z.strictObject({
  sourceBytes: positive.default(1 * MB),
  /** Of the source's syntax tree, and of any value that leaves the sandbox. */
  nestingDepth: positive.default(500),
  cpuMs: positive.default(10_000),
  memoryMb: positive.min(8).default(128),
  valueBytes: positive.default(32 * MB),
  calls: positive.default(10_000),
  timers: positive.default(10_000),
  logBytes: positive.default(1 * MB),
  journalBytes: positive.default(256 * MB),
  capabilityDepth: positive.default(8),
});
export type Limits = z.infer<typeof limits>;

export const DEFAULT_LIMITS: Limits = limits.parse({});
