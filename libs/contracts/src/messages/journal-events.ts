// Everything that can happen to a run. A journal is a list of these, and a run's state is their fold.
import { z } from "zod";
import { usedCapability } from "../control/capability-versions.ts";
import { isJsonObject } from "@reprise/util/json";
import { effect, verdict } from "../control/catalogue.ts";
import { decidingRule } from "../control/rules.ts";
import { instant, principal, runId } from "../identity.ts";
import { json, jsonObject } from "../json.ts";
import { callOutcome, runOutcome } from "../outcome.ts";
import { plan } from "../plan/plan.ts";
import { refusal } from "../refusal.ts";
import { command } from "./command.ts";
import { answer, audience, changedRead, decision, question, shownCall } from "./decision.ts";
import { expectedCall } from "./preview.ts";
import { earlierWrite } from "./earlier-write.ts";
import { keySearch, permissionSet, submission } from "./submission.ts";

/** Each format only adds to the one before, so every earlier one is read as it is. */
export const JOURNAL_FORMAT = 2;

function event<const Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), at: instant, ...shape });
}

const call = z.string();
const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && Number(value) >= 0;
/** How often each logical node has run so far. A task's id can be "__proto__", which `z.record` would drop. */
export const nodeCounts = z
  .unknown()
  .refine((counts) => isJsonObject(counts) && Object.values(counts).every(isCount), "Expected counts")
  .meta({ type: "object" }) as z.ZodType<Record<string, number>>;

/** What a fork's original has done that the fork does not share: its writes, and the undos that it ran. */
const sinceFork = { laterWrites: z.array(shownCall), laterUndos: z.array(shownCall).optional() };

const lifeEvents = [
  event("run.submitted", { submission }),
  event("run.forked", sinceFork),
  /** The original has gone on since the fork was made. */
  event("fork.updated", sinceFork),
  /** What stands of the work of `run`, and of the runs that it continued. What a fork must warn of comes along. */
  event("run.continued", {
    run: runId,
    seed: z.string().optional(),
    writes: z.array(earlierWrite),
    ...z.object(sinceFork).partial().shape,
  }),
  /** `scope` holds the patterns of all the tools that the run may call, and `scopeQuery` the search that found them. */
  event("run.planned", {
    plan,
    scope: z.array(z.string()).optional(),
    scopeQuery: z.string().optional(),
    runtime: z.number(),
  }),
  /** `lease` is the id of the unacknowledged hand-off that comes back if the executor dies. */
  event("run.claimed", { epoch: z.number(), executor: z.string(), lease: z.string() }),
  /** Proves that the claim still stands, before a write whose intent took long to append. */
  event("run.renewed", {}),
  event("run.started", { seed: z.string() }),
  /** Only in format 1: the program was pure, and its result came from a cache. */
  event("run.cached", {}),
  /** Nothing more can happen until someone decides or resumes. */
  event("run.waiting", {}),
  event("run.released", { counts: nodeCounts }),
  /** The outcome is fixed. Writes in flight are awaited and undos are run before the run ends. */
  event("run.concluded", {
    outcome: runOutcome,
    /** The program itself threw, so the writes that it had already started still go out, as they would in Node. */
    finishesWrites: z.boolean().optional(),
  }),
  event("run.ended", { counts: nodeCounts }),
] as const;

const callEvents = [
  event("call.requested", {
    call,
    /** The name as the program spelt it, and a digest of its arguments: a resume must ask for the same. */
    signature: z.string(),
    tool: z.string(),
    args: jsonObject,
    /** The program wants the whole MCP result. */
    raw: z.boolean().optional(),
    effect,
    verdict,
    rule: decidingRule.optional(),
    toolDigest: z.string().optional(),
    declaresWrite: z.boolean().optional(),
    /** Why its arguments could be checked only in part. */
    partlyChecked: z.string().optional(),
    /** Its server keeps a session, so it waits for the run's earlier calls to that server. */
    stateful: z.boolean().optional(),
    origin: z.enum(["program", "injected", "modified", "undo"]),
    /** Allowed by an earlier approver's grant. */
    granted: z.boolean().optional(),
    node: z.string().optional(),
    line: z.number().optional(),
    step: z.string().optional(),
    /** The step's own, which must still hold when the call leaves. */
    permissionSet: permissionSet.optional(),
    /** The capability call whose code made this one. */
    within: call.optional(),
  }),
  /** Something changed between the request and the send, so policy spoke again. It voids an approval. */
  event("call.reviewed", {
    call,
    /** Its exact id, if the call was made before its server had listed it. */
    tool: z.string().optional(),
    effect,
    verdict,
    rule: decidingRule.optional(),
    toolDigest: z.string(),
    declaresWrite: z.boolean().optional(),
    reason: z.string(),
    changes: z.array(changedRead).optional(),
    /** A grant that was given while it waited covers it. */
    granted: z.boolean().optional(),
  }),
  /** It is the call `expected` of the preview that was approved with `decision`. With `covered`, that approves it. */
  event("call.matched", { call, decision: z.string(), expected: z.string(), covered: z.boolean() }),
  /** These reads, which the write follows from, were made once more after a wait for a person. */
  event("call.rechecked", { call, reads: z.array(call) }),
  /** It may repeat an earlier write, so the agent must decide. Taking that write's result continues the run `from`. */
  event("call.repeating", {
    call,
    repeat: z.object({
      write: earlierWrite,
      isSame: z.boolean(),
      reason: z.string(),
      from: runId.optional(),
    }),
  }),
  /** It is one of the writes of `run.continued`, and gets that write's outcome or its doubt. */
  event("call.taken_over", { call, write: z.string() }),
  /** The intent to write. It is in the log before the call leaves. */
  event("call.sent", { call }),
  event("call.doubted", { call, reason: z.string() }),
  event("call.settled", {
    call,
    outcome: callOutcome,
    durationMs: z.number().optional(),
    /** When a read that was fetched early was really in flight. */
    fetched: z.object({ from: instant, to: instant }).optional(),
    /** Where the outcome came from, if not from sending the call when the program made it. */
    from: z
      .enum(["read_ahead", "speculation", "cache", "person", "rejection", "policy", "unsent", "earlier_run"])
      .optional(),
    /** For a capability's call that the cache answered: the version whose result it is. */
    capability: usedCapability.optional(),
  }),
  event("reads.unused", { reads: z.array(z.object({ tool: z.string(), args: jsonObject })) }),
  event("question.asked", { call, signature: z.string(), audience, question }),
  /** `within` is the capability call whose code made this one. */
  event("capability.requested", {
    call,
    signature: z.string(),
    name: z.string(),
    args: json,
    within: call.optional(),
    permissionSet: permissionSet.optional(),
  }),
  event("capability.pinned", { call, name: z.string(), version: z.number(), plan, args: json }),
  event("capability.ended", { call, outcome: callOutcome }),
  event("timer.set", { call, signature: z.string(), dueAt: instant }),
  event("timer.fired", { call }),
  event("timer.cleared", { call }),
  event("undo.registered", {
    call,
    signature: z.string(),
    tool: z.string(),
    args: jsonObject,
    step: z.string().optional(),
    permissionSet: permissionSet.optional(),
  }),
] as const;

const progressEvents = [
  event("log.written", { lines: z.array(z.string()) }),
  event("task.started", { task: z.string() }),
  event("task.finished", { task: z.string(), durationMs: z.number() }),
  event("layer.finished", { layer: z.number() }),
  /** The program may go on into a layer at which it was held. */
  event("layer.entered", { layer: z.number() }),
  event("step.started", { step: z.string() }),
  event("step.ended", {
    step: z.string(),
    outcome: z.union([callOutcome, z.object({ kind: z.literal("skipped") })]),
  }),
] as const;

const steeringEvents = [
  event("decision.opened", { decision }),
  /** It has been queued for the webhook. */
  event("decision.announced", { decision: z.string() }),
  /** No agent has answered the checkpoint in time, so the run's model is asked. */
  event("decision.referred", { decision: z.string() }),
  /** Without `by`, it expired. */
  event("decision.resolved", { decision: z.string(), answer, by: principal.optional() }),
  /** The calls that were shown with the decision just resolved. Each is compared with the real ones, and used once. */
  event("preview.approved", { decision: z.string(), preview: z.string(), calls: z.array(expectedCall) }),
  event("decision.withdrawn", { decision: z.string(), reason: z.string() }),
  /** Results have come that the remaining plan cannot handle. `requirements` says what each calls for. */
  event("plan.proposed", { requirements: z.array(z.string()), proposal: json }),
  /** `proposal` is what the learner found for a `replan` or a changed context. `plan` is the run's next plan version, or, for a task injected into a program, the plan of that task. */
  event("command.accepted", {
    id: z.string(),
    command,
    by: principal,
    plan: plan.optional(),
    proposal: json.optional(),
    /** Those that found the tools of the tasks that it adds. */
    searches: z.array(keySearch).optional(),
  }),
  event("command.refused", { id: z.string(), command, by: principal, refusal }),
  /** A task that was injected into a program starts, in a context of its own. */
  event("injection.started", { id: z.string() }),
  event("injection.ended", { id: z.string(), outcome: callOutcome }),
] as const;

export const runEvent = z.discriminatedUnion("type", [
  ...lifeEvents,
  ...callEvents,
  ...progressEvents,
  ...steeringEvents,
]);
export type RunEvent = z.infer<typeof runEvent>;
export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;

/** An event as clients see it. `index` counts from 0 within the run. */
export type NumberedEvent = RunEvent & { readonly index: number };
