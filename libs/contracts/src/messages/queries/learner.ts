import { z } from "zod";
import { capability, capabilityChange, capabilityName, capabilityView } from "../../control/capability.ts";
import { capabilityCheck, checkReport } from "../../control/capability-check.ts";
import { capabilityFile, capabilityImport, versionComparison } from "../../control/capability-versions.ts";
import { instant, runRef, tenantId } from "../../identity.ts";
import { json, jsonObject } from "../../json.ts";

export const TOOL_ID_CHARS_MAX = 200;
const IMPORTED_TRACES_MAX = 1000;
const IMPORTED_CALLS_MAX = 10_000;

const ofTenant = z.object({ tenant: tenantId });
const byIntent = ofTenant.extend({ intent: z.string() });
const byName = ofTenant.extend({ name: z.string() });
const toolId = z.string().min(1).max(TOOL_ID_CHARS_MAX);

/** What an agent did somewhere else. */
export const importedTrace = z.object({
  /** A trace counts once for each id. Without one, its content is its id. */
  id: z.string().min(1).max(200).optional(),
  at: instant.nonnegative().optional(),
  intent: z.string().default(""),
  success: z.boolean(),
  calls: z
    .array(
      z.object({
        tool: toolId,
        args: jsonObject.optional(),
        result: json.optional(),
        /** The call failed, with this message if it is text. */
        error: z.union([z.boolean(), z.string()]).optional(),
      }),
    )
    .max(IMPORTED_CALLS_MAX),
  /** Which tool's result fed which tool. Without it, data flow is inferred from results and arguments. */
  links: z
    .array(z.tuple([toolId, toolId]))
    .max(IMPORTED_CALLS_MAX)
    .optional(),
});
export type ImportedTrace = z.infer<typeof importedTrace>;

export const traceImport = z.object({ traces: z.array(importedTrace).max(IMPORTED_TRACES_MAX) });
export const declaredEdge = z.object({ from: toolId, to: toolId });

export const discoveredTool = z.object({
  id: z.string(),
  score: z.number(),
  /** Why it ranked. */
  reasons: z.array(z.string()),
  /** Its pitfalls, a line each: errors that recur, and how a run that failed on it was mended. */
  warnings: z.array(z.string()).optional(),
  /** Tools that it is often used with. */
  related: z.array(z.string()).optional(),
});
export type DiscoveredTool = z.infer<typeof discoveredTool>;

/** A program that worked for a like intent, without what may be private. */
export const programExample = z.object({
  /** It throws before any call unless it is given all of `args`. */
  code: z.string(),
  args: z.array(z.object({ name: z.string(), type: z.string() })),
  tools: z.array(z.string()),
  /** How alike the two intents are. */
  score: z.number(),
});
export type ProgramExample = z.infer<typeof programExample>;

export const discovered = z.object({
  tools: z.array(discoveredTool),
  capabilities: z.array(capability.extend({ score: z.number(), reasons: z.array(z.string()) })),
  example: programExample.optional(),
  /** Those of `tools` that the example, or the best capability, seems to make needless. */
  spare: z.array(z.string()).optional(),
  mode: z.enum(["semantic", "lexical"]),
  /** Why the search was lexical, or incomplete. */
  notice: z.string().optional(),
});
export type Discovered = z.infer<typeof discovered>;

const graphNode = z.object({
  id: z.string(),
  kind: z.enum(["tool", "operation"]),
  /** Each of these four counts runs, however often a run repeats the call. */
  uses: z.number(),
  failures: z.number(),
  rejections: z.number(),
  skips: z.number(),
  /** PageRank, lowered by failures, rejections and skips. */
  rank: z.number(),
  community: z.number().optional(),
});
export type GraphNode = z.infer<typeof graphNode>;

const graphEdge = z.object({
  from: z.string(),
  to: z.string(),
  /** `data`: one's result fed the other. `sequence`: one was called right after the other. */
  kind: z.enum(["data", "sequence"]),
  source: z.enum(["learned", "user", "hint"]),
  count: z.number(),
  confidence: z.number(),
  lastSeenAt: instant.optional(),
});
export type GraphEdge = z.infer<typeof graphEdge>;

const cluster = z.object({ community: z.number(), tools: z.array(z.string()) });

export const graphView = z.object({
  nodes: z.array(graphNode),
  edges: z.array(graphEdge),
  /** Communities of tools that work together and that no capability covers yet. `runs` succeeded and used them all. */
  candidates: z.array(cluster.extend({ runs: z.number(), runsNeeded: z.number() })),
  /** The other communities, each with the first capability that has all its tools. */
  covered: z.array(cluster.extend({ capability: z.string() })),
});
export type GraphView = z.infer<typeof graphView>;

export const trainingStatus = z.object({
  status: z.enum(["training", "idle"]),
  /** What went wrong, or was left out, the last time. */
  problem: z.string().optional(),
});
export type TrainingStatus = z.infer<typeof trainingStatus>;

export const rebuildReport = z.object({ tenants: z.array(z.object({ id: tenantId, traces: z.number() })) });
export type RebuildReport = z.infer<typeof rebuildReport>;

/** How long to wait for the database and the model before answering without them. By default, until they have started. */
const waitMs = z.number().nonnegative().optional();

export const learnerQueries = {
  discover: {
    name: "learner.discover",
    request: byIntent.extend({
      limit: z.number().int().positive(),
      waitMs,
      /** A run that has just ended, whose trace may still be on its way. */
      afterRun: z.string().optional(),
    }),
    reply: discovered,
  },
  /** For a run that gives only an intent. The reply's `args` include the caller's own. */
  match: {
    name: "learner.match",
    request: byIntent.extend({ args: json.optional() }),
    reply: z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("matched"), name: z.string(), args: jsonObject }),
      z.object({ kind: z.literal("unmatched"), reason: z.string(), suggestions: json }),
    ]),
  },
  /**
   * The types that tools' results have been seen to have, as JSON Schema. A tool has none if it declares its own, is
   * denied, or has given no result since its definition last changed. Without `tools`, it answers for all.
   * With `withWarnings`, it also gives the warnings of those that have any.
   */
  shapes: {
    name: "learner.shapes",
    request: ofTenant.extend({
      tools: z.array(z.string()).optional(),
      waitMs,
      withWarnings: z.boolean().optional(),
    }),
    reply: z.object({
      shapes: z.array(z.object({ tool: z.string(), schema: jsonObject })),
      warnings: z.array(z.object({ tool: z.string(), lines: z.array(z.string()) })).optional(),
    }),
  },
  importTraces: {
    name: "learner.import",
    request: ofTenant.extend(traceImport.shape),
    reply: z.object({ accepted: z.number() }),
  },
  /** Without `ids`, all of them. */
  eraseImports: {
    name: "learner.unimport",
    request: ofTenant.extend({ ids: z.array(z.string()).optional() }),
    reply: z.object({ erased: z.number() }),
  },
  train: { name: "learner.train", request: ofTenant, reply: trainingStatus },
  trainingStatus: { name: "learner.training", request: ofTenant, reply: trainingStatus },
  rebuild: {
    name: "learner.rebuild",
    request: ofTenant.extend({ everyTenant: z.boolean() }),
    reply: rebuildReport,
  },
  graph: { name: "learner.graph", request: ofTenant, reply: graphView },
  path: {
    name: "learner.path",
    request: ofTenant.extend(declaredEdge.shape),
    reply: z.object({ path: z.array(z.string()) }),
  },
  setEdge: {
    name: "learner.edge",
    request: ofTenant.extend({ ...declaredEdge.shape, present: z.boolean() }),
    reply: z.object({}),
  },
  capabilities: {
    name: "learner.capabilities",
    request: ofTenant,
    reply: z.object({ capabilities: z.array(capabilityView) }),
  },
  capability: { name: "learner.capability", request: byName, reply: capabilityView },
  saveCapability: {
    name: "learner.save",
    request: runRef.extend({
      name: capabilityName.optional(),
      intent: capabilityChange.shape.intent,
      isByPerson: z.boolean().optional(),
    }),
    reply: capabilityView,
  },
  changeCapability: {
    name: "learner.change",
    request: byName.extend({ change: capabilityChange }),
    reply: capabilityView,
  },
  recordCheck: {
    name: "learner.checked",
    request: byName.extend({ check: capabilityCheck }),
    reply: checkReport,
  },
  /** An imported capability that a preview of the named one could run, and that nobody has asked for. */
  unaskedImport: {
    name: "learner.unasked",
    request: byName,
    reply: z.object({ name: z.string().optional() }),
  },
  removeCapability: { name: "learner.remove", request: byName, reply: z.object({}) },
  capabilityVersions: {
    name: "learner.versions",
    request: byName,
    reply: z.object({ versions: z.array(capabilityView) }),
  },
  compareVersions: {
    name: "learner.compare",
    request: byName.extend({ from: z.number().optional(), to: z.number().optional() }),
    reply: versionComparison,
  },
  removeVersion: {
    name: "learner.remove-version",
    request: byName.extend({ version: z.number() }),
    reply: z.object({}),
  },
  exportCapabilities: {
    name: "learner.export-file",
    request: ofTenant.extend({ names: z.array(z.string()).optional(), allVersions: z.boolean() }),
    reply: capabilityFile,
  },
  importCapabilities: {
    name: "learner.import-file",
    request: ofTenant.extend(capabilityFile.shape),
    reply: capabilityImport,
  },
} as const;

type Queries = typeof learnerQueries;
export type LearnerRequest<Name extends keyof Queries> = z.infer<Queries[Name]["request"]>;
export type LearnerReply<Name extends keyof Queries> = Promise<z.infer<Queries[Name]["reply"]>>;
