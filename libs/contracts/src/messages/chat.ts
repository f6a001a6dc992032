// Conversations with a configured model: what callers send and read, and the events that the log holds.
import { z } from "zod";
import { instant, principal, runId, tenantId } from "../identity.ts";
import { jsonObject } from "../json.ts";
import { decision } from "./decision.ts";

const TEXT_CHARS_MAX = 100_000;
const CATEGORY_CHARS_MAX = 64;

/** It becomes a subject token, like a run's id. */
export const conversationId = runId;

export const conversationRef = z.object({ tenant: tenantId, conversation: conversationId });
export type ConversationRef = z.infer<typeof conversationRef>;

const chatMode = z.enum(["simple", "reflexive"]);
export type ChatMode = z.infer<typeof chatMode>;

/** Simple mode has the one stage `answer`, and reflexive mode the other three. */
const stageRole = z.enum(["answer", "research", "analysis", "review"]);
export type StageRole = z.infer<typeof stageRole>;

const antiLoopCause = z.enum(["repeated_call", "tool_failures", "no_progress", "turn_budget"]);
export type AntiLoopCause = z.infer<typeof antiLoopCause>;

export const chatRequest = z.strictObject({
  text: z.string().max(TEXT_CHARS_MAX).regex(/\S/, "Expected some text"),
  category: z.string().min(1).max(CATEGORY_CHARS_MAX).optional(),
  /** Overrules the classifier. */
  mode: chatMode.optional(),
  /** Without it, the message starts a conversation. */
  conversation: z.string().min(1).max(256).optional(),
});
export type ChatRequest = z.infer<typeof chatRequest>;

/** A decision of one of the chat's runs, answered at `POST /v1/runs/:run/decisions/:id`. */
const chatDecision = decision.extend({ run: runId });
export type ChatDecision = z.infer<typeof chatDecision>;

/** `repeat` was not run and stopped the loop. `reused` is a write of an earlier stage, not made again. */
const callOutcome = z.enum(["value", "error", "repeat", "reused"]);

const chatStage = z.object({
  role: stageRole,
  status: z.enum(["running", "completed", "failed"]),
  /** The node that answered last, and its model. Null until one has. */
  node: z.string().nullable(),
  model: z.string().nullable(),
  /** The model's replies while tools were on offer. */
  turns: z.number(),
  duration_ms: z.number(),
  tools_used: z.array(z.string()),
  /** The start of what the stage found. Empty while it runs. */
  summary: z.string(),
  anti_loop: antiLoopCause.optional(),
  /** Every call that the model asked for, in order. One with no outcome has not ended. */
  calls: z.array(
    z.object({
      tool: z.string(),
      run: runId.optional(),
      outcome: callOutcome.optional(),
      /** Its outcome is `error` because a call was rejected. */
      rejected: z.boolean().optional(),
      /** A sentence for each call of its run whose arguments a person changed. */
      edits: z.array(z.string()).optional(),
    }),
  ),
  /** The nodes that were tried in vain. */
  fallbacks: z.array(z.object({ node: z.string(), reason: z.string() })),
  error: z.string().optional(),
});
export type ChatStage = z.infer<typeof chatStage>;

/** `queued` waits for an earlier message of its conversation. */
const chatStatus = z.enum(["queued", "running", "needs_confirm", "completed", "failed"]);
export type ChatStatus = z.infer<typeof chatStatus>;

/** One message, and the reply to it as far as there is one. */
export const chatReply = z.object({
  conversation: conversationId,
  message: z.string(),
  question: z.string(),
  category: z.string().optional(),
  status: chatStatus,
  /** Empty until the status is `completed`. */
  text: z.string(),
  mode: chatMode,
  /** Why it has that mode. */
  reason: z.string(),
  /** The model that wrote `text`, and the name of its node. Null until a model has replied. */
  model: z.string().nullable(),
  provider: z.string().nullable(),
  turns: z.number(),
  tools_used: z.array(z.string()),
  /** Of the latest stage that was stopped. */
  anti_loop: antiLoopCause.optional(),
  chain: z.array(chatStage),
  /** What a person must decide first. A queued message shows what the one before it waits for. */
  pending: z.array(chatDecision),
  /** Why it failed, or why a completed reply is not the last stage's whole answer. */
  error: z.string().optional(),
  /** Who asked for it to stop. It then ends as `failed`. */
  stoppedBy: z.string().optional(),
  createdAt: instant,
  endedAt: instant.optional(),
});
export type ChatReply = z.infer<typeof chatReply>;

const conversationSummary = z.object({
  id: conversationId,
  /** The start of its first message. */
  title: z.string(),
  /** The id of the key, or the token's subject, that started it. */
  owner: z.string(),
  /** What to call the owner. */
  ownerName: z.string(),
  /** Of the message being answered, or else of the last. */
  status: chatStatus,
  createdAt: instant,
  updatedAt: instant,
});
export type ConversationSummary = z.infer<typeof conversationSummary>;

export const conversationView = conversationSummary.extend({
  /** Oldest first. */
  messages: z.array(chatReply),
  /** The index of the last event that this view reflects: the `after` from which to follow it. */
  lastEvent: z.number(),
});
export type ConversationView = z.infer<typeof conversationView>;

/** `next` is the cursor of the following page, and is absent from the last one. */
export const conversationPage = z.object({
  conversations: z.array(conversationSummary),
  next: z.string().optional(),
});
export type ConversationPage = z.infer<typeof conversationPage>;

/** With no models, chat is off and `notice` says how to add one. */
export const modelListing = z.object({
  models: z.array(z.object({ name: z.string(), model: z.string() })),
  categories: z.array(z.string()),
  notice: z.string().optional(),
});
export type ModelListing = z.infer<typeof modelListing>;

/** What a node added to a reply or a call, such as signed reasoning. It goes back to that node, and to nobody else. */
const providerFields = jsonObject.optional();

/** `tool` is a tool's id, `discover` or `execute`. A call with a `fault` could not be read, and is not run. */
const modelCall = z.object({
  tool: z.string(),
  args: jsonObject,
  fault: z.string().optional(),
  providerFields,
});
export type ModelCall = z.infer<typeof modelCall>;

/** A message as the gateway accepted it. `digest` tells a repeat from another request under the same key. */
export const chatMessage = chatRequest
  .omit({ conversation: true })
  .extend({ id: z.string(), at: instant, by: principal, digest: z.string() });
export type ChatMessage = z.infer<typeof chatMessage>;

/** A call that a person changed before approving it. `argsDigest` is of the arguments that they gave it. */
const callEdit = z.object({ tool: z.string(), text: z.string(), argsDigest: z.string() });
export type CallEdit = z.infer<typeof callEdit>;

export const callResult = z.object({
  outcome: callOutcome,
  /** What the model is told, which is cut if it is long. */
  text: z.string(),
  /** Of the whole result, to tell whether it is new. */
  digest: z.string(),
  /** `asked` is a write that never left, such as one that a person rejected. */
  writes: z.enum(["none", "asked", "sent"]),
  /** A write of its run may or may not have happened. */
  isInDoubt: z.boolean().optional(),
  /** Its run ended because a call was rejected. */
  isRejected: z.boolean().optional(),
  /** Kept apart from `text`, so that no cut reaches them. */
  edits: z.array(callEdit).optional(),
  /** The tools that its run called, or that `discover` found. */
  tools: z.array(z.string()),
});
export type CallResult = z.infer<typeof callResult>;

const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), at: instant, message: z.string(), ...shape });

export const chatEvent = z.discriminatedUnion("type", [
  event("message.received", {
    text: z.string(),
    category: z.string().optional(),
    mode: chatMode,
    reason: z.string(),
    by: principal,
    digest: z.string(),
  }),
  event("stop.requested", { by: principal }),
  event("tools.found", { tools: z.array(z.string()) }),
  event("stage.started", { role: stageRole, budget: z.number() }),
  event("node.failed", { node: z.string(), reason: z.string() }),
  event("model.replied", {
    node: z.string(),
    model: z.string(),
    text: z.string(),
    calls: z.array(modelCall),
    /** The model reached its limit of tokens. */
    isCut: z.boolean().optional(),
    providerFields,
  }),
  // Calls go one at a time, so both of these are about the first that has not ended.
  event("call.started", { tool: z.string(), run: runId }),
  event("call.ended", { tool: z.string(), result: callResult }),
  event("loop.stopped", { cause: antiLoopCause }),
  event("stage.ended", { text: z.string(), error: z.string().optional() }),
  event("message.ended", {
    status: z.enum(["completed", "failed"]),
    text: z.string(),
    error: z.string().optional(),
  }),
]);
export type ChatEvent = z.infer<typeof chatEvent>;

/**
 * What a stream sends: each event of the log with its index, and a `reply` whenever a message ends, begins to
 * need a decision, or no longer needs it.
 */
export type ChatProgress =
  (ChatEvent & { readonly index: number }) | { readonly type: "reply"; readonly reply: ChatReply };
