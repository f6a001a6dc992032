import { z } from "zod";
import { instant, principal, runId, runRef } from "../identity.ts";
import { json, jsonObject } from "../json.ts";
import { limits } from "../limits.ts";
import { timeZone } from "../time-zone.ts";

export const permissionSet = z.enum(["minimal", "readonly", "standard"]);
export type PermissionSet = z.infer<typeof permissionSet>;

/** A search that a key made with `discover`, and the tools that it found. */
export const keySearch = z.object({ at: instant, query: z.string(), tools: z.array(z.string()) });
export type KeySearch = z.infer<typeof keySearch>;

export const fusion = z.enum(["none", "sequential", "full"]);
export type Fusion = z.infer<typeof fusion>;

export const runOptions = z.strictObject({
  fusion: fusion.default("full"),
  maxFusionSize: z.number().int().positive().default(10),
  parallel: z.boolean().default(true),
  mode: z.enum(["auto", "guided", "interactive"]).default("auto"),
  /** In guided mode, an agent that answers with less confidence hands the checkpoint to a person. */
  confidenceThreshold: z.number().min(0).max(1).default(0.7),
  /** In guided mode, the configured model that answers a checkpoint which no agent has answered in `agentWaitMs`. */
  checkpointModel: z.string().min(1).max(200).optional(),
  agentWaitMs: z.number().int().nonnegative().max(3_600_000).optional(),
  permissionSet: permissionSet.default("standard"),
  tools: z.union([z.array(z.string().min(1)), z.literal("discovered")]).optional(),
  speculation: z.boolean().default(false),
  timeZone: timeZone.optional(),
  cpuMs: z.number().int().positive().optional(),
  memoryMb: z.number().int().min(8).optional(),
});
export type RunOptions = z.infer<typeof runOptions>;

/** The options that a tenant's runs have unless they give their own. */
export const runDefaults = runOptions.pick({ tools: true });
export type RunDefaults = z.infer<typeof runDefaults>;

/** A call by the tool's id, `server:tool`. */
export const toolCall = z.strictObject({ tool: z.string(), args: jsonObject.optional() });

export const listedTask = z
  .strictObject({
    id: z.string().min(1).max(128),
    tool: z.string().optional(),
    code: z.string().optional(),
    args: jsonObject.optional(),
    dependsOn: z.array(z.string()).optional(),
    when: z.string().optional(),
    undo: toolCall.optional(),
    permissionSet: permissionSet.optional(),
  })
  .refine((task) => (task.tool === undefined) !== (task.code === undefined), "Give either tool or code");
export type ListedTask = z.infer<typeof listedTask>;

/** What can be compiled. */
export const program = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("code"), code: z.string() }),
  z.object({ kind: z.literal("tasks"), tasks: z.array(listedTask) }),
]);
export type Program = z.infer<typeof program>;

/** What can be submitted. The analyzer turns the last two kinds into a program. */
export const source = z.discriminatedUnion("kind", [
  ...program.options,
  z.object({ kind: z.literal("capability"), name: z.string() }),
  z.object({ kind: z.literal("intent") }),
]);
export type Source = z.infer<typeof source>;

/** An accepted request for a run, with every default filled in. */
export const submission = runRef.extend({
  at: instant,
  by: principal,
  source,
  args: json,
  intent: z.string().optional(),
  /** Of a run that has no intent: the search by which its key had just found its tools. */
  searchedFor: z.string().optional(),
  /** Its key's searches, just before it, that found a tool which it names. */
  searches: z.array(keySearch).optional(),
  options: runOptions,
  /** A certain mistake fails the run before any call, and the view of a run that fails later has hints. */
  check: z.boolean().optional(),
  /** The configured limits, lowered by the run's options. Fixed here so that a resume sees the same ones. */
  limits,
  /** The option, else the configuration's zone, else the machine's. A run that was stored without one has UTC. */
  timeZone: z.string().optional(),
  /** The `timeoutMs` of its `checkpointModel`. */
  modelTimeoutMs: z.number().optional(),
  /** Tells a repeated request from another one under the same idempotency key. */
  requestDigest: z.string(),
  /** The W3C trace context of the request, where traces are kept. It outlasts the run's waits. */
  traceparent: z.string().optional(),
  forkOf: z.object({ run: runId, decision: z.string() }).optional(),
  /** The ended run whose writes this one takes over. */
  continues: runId.optional(),
  /** The id of the exposed tool that a client called, which is all that the program does. */
  exposedTool: z.string().optional(),
  /** The chat whose model asked for the run, and which goes on when it ends. */
  conversation: runId.optional(),
});
export type Submission = z.infer<typeof submission>;
