// Durable messages that pass work from one service to the next, on `<topic>.<tenant>`.
import { z } from "zod";
import { instant, principal, runId, runRef, tenantId } from "../identity.ts";
import { runError } from "../outcome.ts";
import { analysis } from "../plan/analysis.ts";
import { plan } from "../plan/plan.ts";
import { chatMessage, conversationRef } from "./chat.ts";
import { command } from "./command.ts";
import { answer, decision } from "./decision.ts";
import { modelOutcome } from "./model-answer.ts";
import { offer } from "./preview.ts";
import { keySearch, submission } from "./submission.ts";
import { trace } from "./trace.ts";

export interface HandOff<Message extends { readonly tenant: string }> {
  readonly topic: string;
  /** Travels with each message. A consumer leaves a newer version for a newer replica. */
  readonly version: number;
  readonly message: z.ZodType<Message>;
  /** Handling it frees space, so it may use the reserve of a log that is full. Other handlers wait for room. */
  readonly frees?: true;
}

export type MessageOf<H> = H extends HandOff<infer Message> ? Message : never;

const submitted = z.object({ tenant: tenantId, submission });
/** `doomed` is the tenant that is deleted. Stored messages use that name. */
const deletion = z.object({ tenant: tenantId, doomed: tenantId });

export const handOffs = {
  codeSubmitted: { topic: "code.submitted", version: 1, message: submitted },
  dagBuilt: { topic: "dag.built", version: 1, message: submitted.extend({ analysis }) },
  dagOptimized: { topic: "dag.optimized", version: 1, message: submitted.extend({ plan }) },
  /** The program cannot run. Only executors end runs, because only they sign journals. */
  codeRefused: { topic: "code.refused", version: 1, message: submitted.extend({ error: runError }) },
  /** `layer` is the first that has not finished. A sweep for due runs names its index entry instead. */
  layerReady: {
    topic: "layer.ready",
    version: 1,
    message: runRef.extend({
      layer: z.number().optional(),
      dueEpoch: z.number().optional(),
      /** The id of a hand-off that may be the lease of the run's claim, and whose place this one takes. */
      lapsedLease: z.string().optional(),
    }),
  },
  hilDecision: {
    topic: "hil.decision",
    version: 1,
    /** `offer` is the stored preview that the answer names. */
    message: runRef.extend({ decision: z.string(), answer, by: principal, offer: offer.optional() }),
  },
  runCommand: {
    topic: "run.command",
    version: 1,
    message: runRef.extend({
      id: z.string(),
      command,
      by: principal,
      searches: z.array(keySearch).optional(),
    }),
  },
  /** For the webhook, where one is configured. */
  decisionOpened: { topic: "hil.opened", version: 1, message: runRef.extend({ decision }) },
  checkpointReferred: {
    topic: "checkpoint.referred",
    version: 1,
    message: runRef.extend({ decision: z.string() }),
  },
  /** Not a `hilDecision`, so that the agent service has no way to answer any other decision. */
  checkpointAnswered: {
    topic: "checkpoint.answered",
    version: 1,
    message: runRef.extend({ decision: z.string(), outcome: modelOutcome }),
  },
  /** A capability's tools or code have changed since it was last checked. */
  checkDue: { topic: "check.due", version: 1, message: z.object({ tenant: tenantId, name: z.string() }) },
  traceEmitted: { topic: "trace.emitted", version: 1, message: z.object({ tenant: tenantId, trace }) },
  /** Sees an erasure through, whatever becomes of the gateway that began it. */
  runErased: {
    topic: "run.erased",
    version: 1,
    frees: true,
    message: runRef.extend({
      by: principal,
      copies: z.array(runId).optional(),
      /** The ids of those who submitted these runs. */
      submitters: z.array(z.string()).optional(),
      /** The run took its copy while an erasure was under way, and is erased once it has ended. */
      isLateCopy: z.boolean().optional(),
    }),
  },
  traceErased: { topic: "trace.erased", version: 1, frees: true, message: runRef },
  tracesExpired: {
    topic: "trace.expired",
    version: 1,
    frees: true,
    message: z.object({ tenant: tenantId, before: instant }),
  },
  /** These two travel as the default tenant's, since the queues of `doomed` are among what is removed. */
  tenantDeleting: {
    topic: "tenant.deleting",
    version: 1,
    frees: true,
    message: deletion.extend({ by: principal, deletion: z.string(), previous: z.string().optional() }),
  },
  tenantDeleted: { topic: "tenant.deleted", version: 1, frees: true, message: deletion },
  chatAsked: { topic: "chat.asked", version: 1, message: conversationRef.extend({ message: chatMessage }) },
  chatStopped: {
    topic: "chat.stopped",
    version: 1,
    message: conversationRef.extend({ message: z.string(), by: principal }),
  },
  /** A chat can go on: it has a new message, `run` has ended, or a restore has left it without a hand-off. */
  chatResumed: {
    topic: "chat.resumed",
    version: 1,
    message: conversationRef.extend({ run: runId.optional(), isOrphaned: z.boolean().optional() }),
  },
} as const satisfies Record<string, HandOff<{ tenant: string }>>;
