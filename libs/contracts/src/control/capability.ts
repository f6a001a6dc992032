import { z } from "zod";
import { isExactInteger, type Json, type JsonObject } from "@reprise/util/json";
import { instant, runId } from "../identity.ts";
import { json } from "../json.ts";
import { capabilityCheck } from "./capability-check.ts";
import type { CatalogueTool } from "./catalogue.ts";

/** A name that code can spell after `capabilities.`. */
export const capabilityName = z
  .string()
  .regex(
    /^[A-Za-z_][A-Za-z0-9_]{0,63}$/,
    "A name has up to 64 letters, digits and underscores, no digit first",
  )
  // Awaiting or printing the `capabilities` object reads these.
  .refine((name) => !["then", "toJSON"].includes(name) && !(name in {}), "JavaScript reserves this name");

const capabilityParameter = z.object({
  name: z.string(),
  type: z.string(),
  /** Absent when the caller must give a value, unless it is optional. */
  default: json.optional(),
  /** The code copes without it. */
  optional: z.literal(true).optional(),
});
export type CapabilityParameter = z.infer<typeof capabilityParameter>;

/** A parameter's type, as TypeScript writes it, going by one value. */
export function typeOfValue(value: Json): string {
  if (value === null) return "unknown";
  if (isExactInteger(value)) return "number";
  if (!Array.isArray(value)) return typeof value;
  const [type = "unknown", ...others] = new Set(value.map(typeOfValue));
  return `${others.length > 0 ? "unknown" : type}[]`;
}

/** `type` is one that `typeOfValue` gives, or a union of them. */
export function hasType(value: Json, type: string): boolean {
  return type.split(" | ").some((one) => {
    if (!one.endsWith("[]")) return one === "unknown" || one === typeOfValue(value);
    return Array.isArray(value) && value.every((item: Json) => hasType(item, one.slice(0, -2)));
  });
}

export function defaultsOf(parameters: readonly CapabilityParameter[]): JsonObject {
  return Object.fromEntries(
    parameters.flatMap((it) => (it.default === undefined ? [] : [[it.name, it.default]])),
  );
}

const DEFAULT_CACHE_TTL_MS = 300_000;

const capabilityCache = z.strictObject({
  ttlMs: z.number().int().positive().default(DEFAULT_CACHE_TTL_MS),
  /** Tools whose calls also discard the results, beyond writes to the servers that it read. */
  invalidationTriggers: z.array(z.string().min(1)).default([]),
});

/** One version of a stored program. Its code reads each parameter from `args`, and never changes. */
export const capability = z.object({
  name: z.string(),
  version: z.number().int().positive(),
  /** Shared by all its versions. It is absent from a first version, for which `lineageOf` gives it. */
  lineage: z.string().optional(),
  /** No other version becomes current unless a person chooses it. */
  pinned: z.literal(true).optional(),
  /** Why this version did not become current. It is absent once it has been. */
  heldBack: z.string().optional(),
  /** The version whose results and writes it was shown to match, when it replaced that one. */
  agreesWith: z.number().optional(),
  /** An earlier release did not record it. */
  source: z.enum(["saved", "promoted", "imported"]).optional(),
  intent: z.string(),
  code: z.string(),
  tools: z.array(z.string()),
  parameters: z.array(capabilityParameter),
  /** Only an active one is matched to an intent; a disabled one cannot be called either. */
  status: z.enum(["active", "degraded", "disabled"]),
  /** Why it is degraded. */
  problem: z.string().optional(),
  degradedBy: z.enum(["failures", "tools", "preview"]).optional(),
  /** The latest, unless it has been made active in another way since. */
  check: capabilityCheck.optional(),
  /** It was imported, or was broken when it was last current, and has had no check since. */
  awaitsCheck: z.literal(true).optional(),
  /** Absent: its results are not cached. */
  cache: capabilityCache.optional(),
  /** An imported version has no run, and this is then a digest of what was imported. */
  fromRun: runId,
  /** The runs behind an intent or defaults that it took over from an earlier version. It is erased with them too. */
  inheritsFrom: z.array(runId).optional(),
  /** When that run ended, if the capability expires with it. One that somebody has saved or changed does not. */
  retainedFrom: instant.optional(),
  /** The capabilities that its code calls. */
  uses: z.array(z.string()).default([]),
  /** Of one that calls others: the tools that its own code names. The rest of `tools` follow their versions. */
  ownTools: z.array(z.string()).optional(),
  /** Its code works out at run time what to call, so `tools` may be incomplete. */
  isOpen: z.boolean().default(false),
  /** Texts in its code that reach its calls, and that no parameter changes. */
  fixedTexts: z.array(z.string()).optional(),
  /** Of its own program, and then of those that agreed with it when it was promoted. */
  fingerprints: z.array(z.string()).default([]),
  /** Of its tools, as they were when it last proved to work. */
  toolDigests: z.record(z.string(), z.string()).default({}),
  formerNames: z.array(z.string()).default([]),
  createdAt: instant.default(0),
  /** When the status was last set. Only later runs can change it. */
  statusAt: instant.default(0),
});
export type Capability = z.infer<typeof capability>;

type Origin = Pick<Capability, "fromRun" | "createdAt">;

export const originOf = ({ fromRun, createdAt }: Origin): string => `${fromRun} ${createdAt}`;

export const lineageOf = (version: Capability): string => version.lineage ?? originOf(version);

/** Whether two are records of one version, under whatever names. */
export function hasSameOrigin(a: Origin, b: Origin): boolean {
  return a.fromRun === b.fromRun && a.createdAt === b.createdAt;
}

/** What a capability may call. */
interface Callables {
  readonly tools: readonly Pick<CatalogueTool, "id" | "effect">[];
  readonly capabilities: readonly Capability[];
}

/** Why it cannot be shown to only read, if it cannot. */
export function whyNotReadOnly(
  capability: Capability,
  known: Callables,
  callers: readonly string[] = [],
): string | undefined {
  if (capability.isOpen || callers.includes(capability.name))
    return "its code does not name every tool that it may call";
  const writer = known.tools.find(({ id, effect }) => effect !== "read" && capability.tools.includes(id));
  if (writer) return `it calls ${writer.id}, which is not a read`;
  for (const name of capability.uses) {
    const used = known.capabilities.find((each) => each.name === name);
    const reason = used
      ? whyNotReadOnly(used, known, [...callers, capability.name])
      : `it calls ${name}, which is not active`;
    if (reason) return reason;
  }
  return undefined;
}

/** For its signature. */
export function withCanWrite<One extends Capability>(
  capability: One,
  known: Callables,
): One & { canWrite: boolean } {
  return { ...capability, canWrite: whyNotReadOnly(capability, known) !== undefined };
}

const capabilityStatistics = z.object({
  /** Runs that called it or ran its own program, without those that a caller or a person made fail. */
  runs: z.number(),
  successRate: z.number(),
  /** Success rate times recency. */
  confidence: z.number(),
  meanDurationMs: z.number(),
  lastUsedAt: instant.optional(),
});
export type CapabilityStatistics = z.infer<typeof capabilityStatistics>;

export const capabilityView = capability.extend({
  statistics: capabilityStatistics,
  /** Why no result of it is cached at present, whatever its `cache` says. */
  neverCached: z.string().optional(),
  /** The version that a call of its name runs. */
  currentVersion: z.number(),
});
export type CapabilityView = z.infer<typeof capabilityView>;

export const capabilityChange = z.strictObject({
  name: capabilityName.optional(),
  intent: z.string().min(1).max(2000).optional(),
  /** `active` also accepts its tools as they are now. */
  status: z.enum(["active", "disabled"]).optional(),
  /** Makes that version the current one. `previous` is the latest earlier one that has been current. */
  version: z.union([z.number().int().positive(), z.literal("previous")]).optional(),
  pinned: z.boolean().optional(),
  /** `null` turns caching off. */
  cache: capabilityCache.nullable().optional(),
});
export type CapabilityChange = z.infer<typeof capabilityChange>;
