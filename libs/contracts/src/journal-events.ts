// Everything that can happen to a run. A journal is a list of these, and a run's state is their fold.
import { z } from "zod";
import { effect, verdict } from "./catalogue.ts";
import { command } from "./command.ts";
import { answer, decision, shownCall } from "./decision.ts";
import { instant, principal } from "./identity.ts";
import { json, jsonObject } from "./json.ts";
import { callOutcome, runOutcome } from "./outcome.ts";
import { plan } from "./plan.ts";
import { refusal } from "./refusal.ts";
import { submission } from "./submission.ts";

export const JOURNAL_FORMAT = 1;

function event<const Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), at: instant, ...shape });
}

const call = z.string();

const lifeEvents = [
  event("run.submitted", { submission }),
  event("run.forked", { laterWrites: z.array(shownCall) }),
  /** `scope` holds the patterns of all the tools that the run may call. */
  event("run.planned", { plan, scope: z.array(z.string()).optional(), runtime: z.number() }),
  /** `lease` is the id of the unacknowledged hand-off that comes back if the executor dies. */
  event("run.claimed", { epoch: z.number(), executor: z.string(), lease: z.string() }),
  event("run.started", { seed: z.string() }),
  /** Nothing more can happen until someone decides or resumes. */
  event("run.waiting", {}),
  event("run.released", {}),
  /** The outcome is fixed. Writes in flight are awaited and undos are run before the run ends. */
  event("run.concluded", { outcome: runOutcome }),
  /** `counts` says how often each logical node ran. */
  event("run.ended", { counts: z.record(z.string(), z.number()) }),
] as const;

const callEvents = [
  event("call.requested", {
    call,
    /** The name as the program spelt it, and a digest of its arguments: a resume must ask for the same. */
    signature: z.string(),
    tool: z.string(),
    args: jsonObject,
    effect,
    verdict,
    origin: z.enum(["program", "injected", "modified", "undo"]),
    /** Allowed by an earlier approver's grant. */
    granted: z.boolean().optional(),
    node: z.string().optional(),
    line: z.number().optional(),
  }),
  /** The intent to write. It is in the log before the call leaves. */
  event("call.sent", { call }),
  event("call.doubted", { call, reason: z.string() }),
  event("call.settled", {
    call,
    outcome: callOutcome,
    durationMs: z.number().optional(),
    /** Where the outcome came from, if not from sending the call when the program made it. */
    from: z.enum(["read_ahead", "speculation", "cache", "person", "policy"]).optional(),
  }),
  event("reads.unused", { reads: z.array(z.object({ tool: z.string(), args: jsonObject })) }),
  event("question.asked", { call, signature: z.string() }),
  event("capability.requested", { call, signature: z.string(), name: z.string() }),
  event("capability.pinned", { call, name: z.string(), version: z.number(), plan, args: json }),
  event("timer.set", { call, dueAt: instant }),
  event("timer.fired", { call }),
  event("timer.cleared", { call }),
  event("undo.registered", { call, tool: z.string(), args: jsonObject }),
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
  /** Without `by`, it expired. */
  event("decision.resolved", { decision: z.string(), answer, by: principal.optional() }),
  event("decision.withdrawn", { decision: z.string(), reason: z.string() }),
  /** `plan` is the run's next plan version, or, for a task injected into a program, the plan of that task. */
  event("command.accepted", { id: z.string(), command, by: principal, plan: plan.optional() }),
  event("command.refused", { id: z.string(), command, by: principal, refusal }),
  /** The program sees the effect of an accepted command from here on. */
  event("command.applied", { id: z.string() }),
  /** What the learner proposed for a `replan` command. */
  event("replan.proposed", { id: z.string(), proposal: json }),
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
