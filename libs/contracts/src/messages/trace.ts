import { z } from "zod";
import { effect } from "../control/catalogue.ts";
import { callStatus } from "../http/changes.ts";
import { instant, runId, runRef } from "../identity.ts";
import { json, jsonObject } from "../json.ts";
import { runError } from "../outcome.ts";
import { logicalEdge, logicalNode } from "../plan/logical-dag.ts";
import { answer } from "./decision.ts";
import { program } from "./submission.ts";

export const tracedCall = z.object({
  id: z.string(),
  tool: z.string(),
  effect,
  node: z.string().optional(),
  /** The id of the capability call whose code made it. */
  within: z.string().optional(),
  args: jsonObject,
  status: z.enum(["succeeded", "failed", "rejected", "denied", "unsent"]),
  /** Finer than `status`, and as the run's `changes` give it. */
  state: callStatus.optional(),
  /** Left out when it is large. */
  result: json.optional(),
  /** In place of a result that is left out: a part of it with the same structure. */
  sample: json.optional(),
  /** Of the tool's definition. Only a call that failed, or whose result shows what the tool gives, has it. */
  toolDigest: z.string().optional(),
  error: runError.optional(),
  durationMs: z.number().optional(),
});
export type TracedCall = z.infer<typeof tracedCall>;

export const tracedCapability = z.object({
  id: z.string().optional(),
  within: z.string().optional(),
  name: z.string(),
  version: z.number(),
  /** One that the run's end cut short has none. */
  outcome: z.enum(["returned", "threw"]).optional(),
  /** As its caller gave them, without defaults. */
  args: json.optional(),
  error: runError.optional(),
  startedAt: instant.optional(),
  durationMs: z.number().optional(),
});
export type TracedCapability = z.infer<typeof tracedCapability>;

/** What really happened in a run, in logical terms. It is a function of the journal. */
export const trace = runRef.extend({
  status: z.enum(["running", "waiting", "completed", "failed", "aborted"]),
  /** The id of the principal that submitted it. */
  by: z.string().optional(),
  startedAt: instant,
  endedAt: instant.optional(),
  intent: z.string().optional(),
  searchedFor: z.string().optional(),
  /** Absent when the run failed before it had a plan. */
  program: program.optional(),
  /** A command made it do something other than what `program` says. */
  wasSteered: z.literal(true).optional(),
  /** The run whose calls, up to one of its decisions, this one took over. */
  forkOf: runId.optional(),
  /** The ended run whose writes this one took over. */
  continues: runId.optional(),
  args: json,
  /** Its options gave a limit of their own. */
  setsLimits: z.literal(true).optional(),
  /** Of a completed run. Left out when it is large. */
  result: json.optional(),
  error: runError.optional(),
  /** The decisions that rejected something, or that gave a value or other arguments. */
  answers: z.array(z.object(answer.shape).pick({ action: true, value: true, args: true })).optional(),
  executedPath: z.array(z.string()),
  /** The nodes behind `executedPath`, with how often each ran, and the edges between them. */
  nodes: z.array(logicalNode.extend({ count: z.number() })),
  edges: z.array(logicalEdge),
  /** In the order in which the program made them. */
  calls: z.array(tracedCall),
  capabilities: z.array(tracedCapability),
  /** Measured for each physical task, never for an operation. */
  tasks: z.array(z.object({ id: z.string(), status: z.string(), durationMs: z.number().optional() })),
  /** Tools of the tasks that were skipped. */
  skipped: z.array(z.string()),
  /** Reads that were fetched early and never used. Nothing is learned from them. */
  unusedReads: z.array(z.object({ tool: z.string(), args: jsonObject })),
});
export type Trace = z.infer<typeof trace>;
