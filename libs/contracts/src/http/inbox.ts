// What waits for someone, across all the runs of a tenant.
import { z } from "zod";
import { instant, runId } from "../identity.ts";
import { decision } from "../messages/decision.ts";
import { runStatus } from "./run-view.ts";

/** Where a call comes from. `lines` are the source around the call's line, from the line `firstLine` on. */
const callSite = z.object({
  call: z.string(),
  task: z.string().optional(),
  capability: z.string().optional(),
  excerpt: z.object({ firstLine: z.number(), lines: z.array(z.string()) }).optional(),
});
export type CallSite = z.infer<typeof callSite>;

const plannedStep = z.object({ tool: z.string(), line: z.number().optional() });
export type PlannedStep = z.infer<typeof plannedStep>;

const pendingDecision = z.object({
  run: runId,
  intent: z.string().optional(),
  openedAt: instant,
  decision,
  sites: z.array(callSite),
  /** The first 20 writes that the plan still holds, and that policy lets through. */
  unasked: z.array(plannedStep),
  /** For a checkpoint, the first 20 calls and operations of the layer that it holds back. */
  starting: z.array(plannedStep),
});
export type PendingDecision = z.infer<typeof pendingDecision>;

/** Oldest first. `total` also counts those that the limit left out. */
export const inbox = z.object({ decisions: z.array(pendingDecision), total: z.number() });
export type Inbox = z.infer<typeof inbox>;

/** A run has begun, has a new status, or has had a decision opened or closed. */
export const runChange = z.object({ run: runId, status: runStatus, decisionsChanged: z.boolean() });
export type RunChange = z.infer<typeof runChange>;
