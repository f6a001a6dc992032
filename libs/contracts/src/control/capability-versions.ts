import { z } from "zod";
import { capabilityView } from "./capability.ts";

export const VERSIONS_MAX = 50;
export const CAPABILITY_FILE_CHARS_MAX = 1_000_000;
/** Each version counts. */
export const CAPABILITY_FILE_PROGRAMS_MAX = 200;

export const usedCapability = z.object({ name: z.string(), version: z.number() });
export type UsedCapability = z.infer<typeof usedCapability>;

export const versionComparison = z.object({
  from: capabilityView,
  to: capabilityView,
  /** What a caller of `from` could notice in `to`, as far as their definitions show. */
  differences: z.array(z.string()),
  /** Of their code, as the lines of a unified diff, with `…` between its hunks. */
  diff: z.string(),
});
export type VersionComparison = z.infer<typeof versionComparison>;

export const capabilityFile = z.object({
  /** Its text, which is YAML. */
  file: z
    .string()
    .max(
      CAPABILITY_FILE_CHARS_MAX,
      `A file of capabilities may have ${CAPABILITY_FILE_CHARS_MAX} characters`,
    ),
});
export type CapabilityFile = z.infer<typeof capabilityFile>;

const importedCapability = usedCapability.extend({
  /** `added`: a new capability. `kept`: a new version that is not current. */
  outcome: z.enum(["added", "kept", "unchanged"]),
  notes: z.array(z.string()),
});
export type ImportedCapability = z.infer<typeof importedCapability>;

export const capabilityImport = z.object({ capabilities: z.array(importedCapability) });
export type CapabilityImport = z.infer<typeof capabilityImport>;
