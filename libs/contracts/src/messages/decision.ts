import { z } from "zod";
import { amendment } from "../control/events.ts";
import { drawnRule } from "../control/rules.ts";
import { instant, principal } from "../identity.ts";
import { json, jsonObject } from "../json.ts";
import { earlierWrite } from "./earlier-write.ts";

export const audience = z.enum(["person", "agent"]);
export type Audience = z.infer<typeof audience>;

/** With neither choices nor a schema any text fits. A confirmation is the schema `{ type: "boolean" }`. */
export const question = z.object({
  question: z.string().min(1),
  choices: z.array(json).min(1).optional(),
  schema: jsonObject.optional(),
});
export type Question = z.infer<typeof question>;

export const shownCall = z.object({
  id: z.string(),
  tool: z.string(),
  args: jsonObject,
  line: z.number().optional(),
  /** The tool's `digest` when the call was shown. If the catalogue now has another, the tool has changed. */
  toolDigest: z.string().optional(),
  /** Its server says that it writes, so nobody can have it remembered as a read. */
  declaresWrite: z.boolean().optional(),
  /** A rule on its arguments asks about it, whatever is granted or remembered. */
  askedByRule: z.boolean().optional(),
  /** What the program asked for, if someone has edited the call since. */
  requestedArgs: jsonObject.optional(),
});
export type ShownCall = z.infer<typeof shownCall>;

/** A read that a write follows from, and that no longer gives what the program was given. */
export const changedRead = z.object({
  tool: z.string(),
  args: jsonObject,
  diff: z.string(),
  /** In a preview: the write's arguments that the diff is of. */
  replaces: z.array(z.string()).optional(),
});
export type ChangedRead = z.infer<typeof changedRead>;

export const decision = z.object({
  id: z.string(),
  kind: z.enum(["approval", "checkpoint", "question", "in_doubt", "repeat"]),
  audience,
  expiresAt: instant,
  /** Who submitted the run. */
  requester: z.string().optional(),
  /** Its calls are undos, and this is how the run ended. */
  undoing: z.object({ status: z.enum(["failed", "aborted"]), message: z.string() }).optional(),
  calls: z.array(shownCall).optional(),
  /** Gated calls that the plan shows are still to come. */
  upcoming: z.array(z.object({ tool: z.string(), line: z.number().optional() })).optional(),
  /** For a write in doubt, `schema` is what its result must fit. */
  ...question.partial().shape,
  /** The question asks this person to sign in to the server, and is withdrawn once they have. */
  signIn: z.object({ server: z.string(), person: z.string() }).optional(),
  /** The id of the call that a question belongs to. */
  askedBy: z.string().optional(),
  /** At a checkpoint: the layer about to start, and bounded previews of what has finished since the last one. */
  layer: z
    .object({
      index: z.number(),
      tasks: z.array(z.string()),
      /** The first 20 that those tasks name. Only views have it, since a new plan changes it. */
      tools: z.array(z.string()).optional(),
      results: jsonObject,
    })
    .optional(),
  /** At an agent's checkpoint: the model that is asked if it is still open at `askAt`. */
  model: z.object({ name: z.string(), askAt: instant }).optional(),
  /** Why a write is in doubt, why a checkpoint needs care or was passed to a person, or what an approver must know. */
  reason: z.string().optional(),
  /** When a write in doubt was last sent. */
  sentAt: instant.optional(),
  /** The ids of the warnings that `reason` gives. Approving accepts them. */
  warnings: z.array(z.string()).optional(),
  /** What has changed since the program read it. */
  changes: z.array(changedRead).optional(),
  /** What "allow calls like this" would save. Absent if that is not on offer. */
  likeThis: z.array(drawnRule).optional(),
  /** For each of the calls, the earlier write that it would repeat. */
  repeats: z.array(earlierWrite).optional(),
  /** For each call that an approved preview did not cover: a diff from the nearest call that it showed. */
  differences: z.array(z.object({ call: z.string(), diff: z.string() })).optional(),
});
export type Decision = z.infer<typeof decision>;

/** A question in the middle of a call. No program can put one that asks for a sign-in. */
export type CallQuestion = Question & Pick<Decision, "signIn">;

/** Whether an approver may say of these calls that they only read. */
export function mayBeReads({ calls = [] }: Decision): boolean {
  return !calls.some(({ declaresWrite }) => declaresWrite);
}

/** Whether a grant or "always allow" would spare a person more calls such as these. */
export function mayStopAsking({ calls = [] }: Decision): boolean {
  return calls.some(({ askedByRule }) => !askedByRule);
}

/** These save a decision's `likeThis`. */
const likeThis = z.enum(["calls_like_this", "calls_like_this_for_an_hour"]);

export function isLikeThis(remember: Answer["remember"]): remember is z.infer<typeof likeThis> {
  return likeThis.safeParse(remember).success;
}

export const answer = z.strictObject({
  action: z.enum(["approve", "reject", "answer", "retry", "resolve", "reuse"]),
  value: json.optional(),
  reason: z.string().max(2000).optional(),
  /** With `approve`: the arguments to send instead, one object for each call of the decision. */
  args: z.array(jsonObject).optional(),
  /** With `approve`: how many more calls of each of these tools the run may make unasked. */
  grant: z.number().int().positive().optional(),
  /** With `approve`: changes the policy for these tools. */
  remember: z.enum([...amendment.options, ...likeThis.options]).optional(),
  /** With `approve`: the id of a preview of this decision, whose gated calls are approved too. */
  preview: z.string().optional(),
  /** With `approve`: the ids of calls, the decision's own or its preview's, that are not approved. They ask again. */
  leaveOut: z.array(z.string()).optional(),
  /** From an agent at a checkpoint. */
  confidence: z.number().min(0).max(1).optional(),
});
export type Answer = z.infer<typeof answer>;

/** Those of a decision's own calls that an answer does not leave out. */
export function answeredCalls({ calls = [] }: Decision, { leaveOut }: Answer): ShownCall[] {
  const leftOut = new Set(leaveOut);
  return calls.filter(({ id }) => !leftOut.has(id));
}

/** What has become of a decision, and when. One that was resolved by nobody has expired. */
export const decisionStatus = z.discriminatedUnion("status", [
  z.object({ status: z.literal("open"), at: instant }),
  z.object({ status: z.literal("resolved"), at: instant, answer, by: principal.optional() }),
  z.object({ status: z.literal("withdrawn"), at: instant, reason: z.string() }),
]);
export type DecisionStatus = z.infer<typeof decisionStatus>;
