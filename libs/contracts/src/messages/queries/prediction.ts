import { z } from "zod";
import { tenantId } from "../../identity.ts";
import { json, jsonObject } from "../../json.ts";
import { listedTask } from "../submission.ts";

const PAST_CALLS_MAX = 1000;
export const PREDICTION_INTENT_CHARS_MAX = 100_000;

const probability = z.number().min(0).max(1);
const intent = z.string().max(PREDICTION_INTENT_CHARS_MAX);

/** A call that has been made. A large result may be cut down to a preview of the same shape. */
const pastCall = z.object({
  tool: z.string().min(1),
  args: jsonObject.optional(),
  result: json.optional(),
});
export type PastCall = z.infer<typeof pastCall>;

/** `task` is the call's id in a task list, if it has one, so that new tasks can depend on it. */
const finishedCall = pastCall.extend({ task: z.string().optional() });
export type FinishedCall = z.infer<typeof finishedCall>;

export const prediction = z.object({
  tool: z.string(),
  args: jsonObject.optional(),
  /** That this is the next call: with exactly these arguments, if any are given. */
  confidence: probability,
});
export type Prediction = z.infer<typeof prediction>;

/** An argument for the caller to give. Its task leaves it out, or has a `$ref` that is refused, so no placeholder reaches a tool. */
const missingArgument = z.object({
  task: z.string(),
  argument: z.string(),
  type: z.string(),
  description: z.string().optional(),
});
export type MissingArgument = z.infer<typeof missingArgument>;

export const workflow = z.object({
  tasks: z.array(listedTask),
  missing: z.array(missingArgument),
  /** The same work as a program, which reads each missing argument from `args`. */
  code: z.string(),
  confidence: probability,
  rationale: z.string(),
  /** Set when the workflow is one call to a stored capability. */
  capability: z.string().optional(),
});
export type Workflow = z.infer<typeof workflow>;

/** With nothing to suggest, `tasks` is empty and `rationale` says why. */
export const suggestion = workflow.extend({ alternatives: z.array(workflow) });
export type Suggestion = z.infer<typeof suggestion>;

export const predictRequest = z.strictObject({
  intent: intent.optional(),
  calls: z.array(pastCall).max(PAST_CALLS_MAX).default([]),
});

export const suggestRequest = z.strictObject({
  intent: intent.regex(/\S/, "Say what the workflow should do"),
  /** For re-planning: the calls that the running workflow has made. */
  finished: z.array(finishedCall).max(PAST_CALLS_MAX).optional(),
  /** For re-planning: the ids of all its tasks, which new tasks must not take. */
  takenIds: z.array(z.string()).optional(),
});

const rankerReport = z.object({
  /** Whether vectors can be had, without which nothing is trained. */
  hasEmbeddings: z.boolean(),
  traces: z.number(),
  /** Whether a trained model reorders searches now. */
  isLive: z.boolean(),
  /** The latest. It has no contest if there were too few intents to judge by. `quality` is nDCG@5. */
  training: z
    .object({
      version: z.number(),
      traces: z.number(),
      contest: z
        .object({
          wins: z.boolean(),
          heldOut: z.number(),
          quality: z.object({ challenger: z.number(), live: z.number() }),
        })
        .optional(),
    })
    .optional(),
});
export type RankerReport = z.infer<typeof rankerReport>;

export const predictionQueries = {
  ranker: { name: "learner.ranker", request: z.object({ tenant: tenantId }), reply: rankerReport },
  predict: {
    name: "learner.predict",
    request: predictRequest.extend({ tenant: tenantId }),
    reply: z.object({ predictions: z.array(prediction) }),
  },
  suggest: {
    name: "learner.suggest",
    request: suggestRequest.extend({ tenant: tenantId }),
    reply: suggestion,
  },
} as const;
