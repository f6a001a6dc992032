// Re-planning: what is proposed to a run, and the record of its searches.
import { z } from "zod";
import { instant } from "../identity.ts";
import { workflow } from "./queries/prediction.ts";

/**
 * - `request`: someone sent `replan`.
 * - `files`: a result lists a kind of file that the remaining plan does not handle.
 * - `field`: a result lacks a field that the remaining plan reads.
 * - `context`: someone changed the run's context.
 */
export const trigger = z.object({
  kind: z.enum(["request", "files", "field", "context"]),
  message: z.string(),
});
export type Trigger = z.infer<typeof trigger>;

/** A suggestion, with what brought it. Those of earlier releases have only the suggestion. */
export const proposal = z.looseObject({
  trigger: trigger.optional(),
  /** What was searched for. */
  requirement: z.string().optional(),
  /** The tools that the search found, best first. */
  tools: z.array(z.string()).optional(),
  ...workflow.pick({ tasks: true, missing: true, rationale: true }).shape,
});
export type Proposal = z.infer<typeof proposal>;

export const runSearch = z.object({
  /** Of the journal entry that holds it. */
  index: z.number(),
  at: instant,
  /** `discover` found a tool of its program or of an added task. `scope` fixed the tools of a run with `tools: "discovered"`. */
  trigger: trigger.extend({ kind: z.enum(["discover", "scope", ...trigger.shape.kind.options]) }),
  query: z.string(),
  tools: z.array(z.string()),
  proposal: workflow.pick({ tasks: true, missing: true, rationale: true }).optional(),
  /** The ids of the tasks that a `replan` added while this proposal stood. */
  added: z.array(z.string()).optional(),
});
export type RunSearch = z.infer<typeof runSearch>;

export const runSearches = z.object({ searches: z.array(runSearch) });
export type RunSearches = z.infer<typeof runSearches>;
