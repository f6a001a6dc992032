import { z } from "zod";
import { usedCapability } from "../control/capability-versions.ts";
import { instant, runId } from "../identity.ts";
import { json, jsonObject } from "../json.ts";
import { decision, shownCall } from "../messages/decision.ts";
import { CONTINUATION_ERROR, earlierWrite } from "../messages/earlier-write.ts";
import { shownModelAnswer } from "../messages/model-answer.ts";
import { runError } from "../outcome.ts";
import { changes } from "./changes.ts";
import { diagnostic } from "../plan/diagnostic.ts";

export const runStatus = z.enum(["running", "waiting", "completed", "failed", "aborted"]);
export type RunStatus = z.infer<typeof runStatus>;

/** The status that a run will end with, while it still waits for writes in flight or runs its undos. */
const endsAs = runStatus.extract(["failed", "aborted"]).optional();

export const runView = z.object({
  id: runId,
  status: runStatus,
  endsAs,
  /** For a task list that did not complete, the values of the tasks that did. */
  result: json.optional(),
  error: runError.optional(),
  /** For a checked run that failed, and a request that waits: what may be wrong with its program. */
  diagnostics: z.array(diagnostic).optional(),
  logs: z.array(z.string()),
  pending: z.array(decision),
  intent: z.string().optional(),
  createdAt: instant,
  endedAt: instant.optional(),
  paused: z.boolean().optional(),
  planVersion: z.number().optional(),
  /** Those that it called, itself or through others. */
  capabilities: z.array(usedCapability).optional(),
  /** For a run that failed or was aborted: previews of its latest calls' results. */
  results: z.array(z.object({ call: z.string(), tool: z.string(), value: json })).optional(),
  /** For a run that failed: the TypeScript types of its latest results, from tools that declare none. */
  shapes: z.array(z.object({ tool: z.string(), type: z.string() })).optional(),
  /** The `resource_link` blocks in the result, each with the server that gave it. */
  links: z.array(z.object({ server: z.string(), uri: z.string(), name: z.string() })).optional(),
  /** What became of each write. Absent if the run asked for none. */
  changes: changes.optional(),
  /** Writes that the program asked for and that were never sent. */
  unsentWrites: z.array(shownCall).optional(),
  /** Writes that were sent and whose outcome nobody knows. */
  doubtfulWrites: z.array(shownCall).optional(),
  /** The undos that ran, in order. */
  undos: z.array(shownCall.extend({ error: runError.optional() })).optional(),
  /** The calls whose arguments someone changed. `args` replaced the program's `requestedArgs`. */
  editedCalls: z.array(shownCall.required({ requestedArgs: true })).optional(),
  /** Checks that could not be made in full. */
  warnings: z.array(z.string()).optional(),
  /** The latest proposal, until tasks are accepted. One that nobody asked for also goes when a checkpoint is approved. */
  proposal: json.optional(),
  /** The latest answers of the run's `checkpointModel`. */
  modelAnswers: z.array(shownModelAnswer).optional(),
  /** The run whose writes this one takes over, and the run that has taken over from this one. */
  continues: runId.optional(),
  continuedBy: runId.optional(),
  /** The writes of earlier runs that still stand, and that this run ended without making. The first 50 are listed. */
  droppedWrites: z
    .object({
      count: z.number(),
      writes: z.array(earlierWrite.pick({ run: true, call: true, tool: true, args: true, status: true })),
    })
    .optional(),
  /** For a fork: the writes that the original made after the decision, and the undos that it ran. */
  forkOf: z
    .object({
      run: runId,
      decision: z.string(),
      laterWrites: z.array(shownCall),
      laterUndos: z.array(shownCall).optional(),
    })
    .optional(),
});
export type RunView = z.infer<typeof runView>;

/** Whether the run stopped short with writes that a new run would repeat, unless it continues this one. */
export function hasWorkToContinue({ status, error, changes, continues }: RunView): boolean {
  if ((status !== "failed" && status !== "aborted") || error?.name === CONTINUATION_ERROR) return false;
  const { made = 0, in_doubt: inDoubt = 0, perhaps_undone: perhapsUndone = 0 } = changes?.writes.counts ?? {};
  return continues !== undefined || made + inDoubt + perhapsUndone > 0;
}

/** The latest part of a run's state, with long values cut. */
export const stateView = z.object({
  messages: z.array(json),
  tasks: z.array(json),
  decisions: z.array(json),
  context: jsonObject,
});
export type StateView = z.infer<typeof stateView>;

/** One row of a list of runs. */
export const runSummary = z.object({
  id: runId,
  status: runStatus,
  intent: z.string().optional(),
  createdAt: instant,
  updatedAt: instant,
  endsAs,
  paused: z.boolean().optional(),
  /** How many writes it made, and how many of those it undid. */
  writes: z.number().optional(),
  undone: z.number().optional(),
  forkOf: runId.optional(),
});
export type RunSummary = z.infer<typeof runSummary>;

const SEARCH_CHARS_MAX = 200;

export const runFilter = z.object({
  status: runStatus
    .optional()
    .describe("failed and aborted also give the runs that are still undoing their work"),
  search: z
    .string()
    .max(SEARCH_CHARS_MAX)
    .optional()
    .describe(
      "Words in any order, each in the intent, a tool's name or an argument, or at the start of the id",
    ),
  id: z.string().max(SEARCH_CHARS_MAX).optional().describe("The start of the id"),
  forkOf: runId.optional().describe("Only the forks of this run"),
});
export type RunFilter = z.infer<typeof runFilter>;
