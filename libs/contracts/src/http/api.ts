// The bodies of the gateway's requests and replies, shared with its clients.
import { z } from "zod";
import { capability } from "../control/capability.ts";
import { catalogueServer, effect, verdict } from "../control/catalogue.ts";
import { amendment } from "../control/events.ts";
import { rememberedRule } from "../control/rules.ts";
import { displayName, instant, role, runId, tenantId } from "../identity.ts";
import { json } from "../json.ts";
import { answer } from "../messages/decision.ts";
import { runEvent } from "../messages/journal-events.ts";
import { discovered, discoveredTool } from "../messages/queries/learner.ts";
import { suggestion } from "../messages/queries/prediction.ts";
import { listedTask, program, runDefaults, runOptions } from "../messages/submission.ts";
import { runError } from "../outcome.ts";
import { diagnostic } from "../plan/diagnostic.ts";
import { planView } from "../plan/plan.ts";
import { serverSummary } from "./content.ts";
import { runSummary } from "./run-view.ts";

/** People paste whole documents into a request. */
const INTENT_CHARS_MAX = 100_000;
const DISCOVER_LIMIT_MAX = 1000;

const intent = z.string().max(INTENT_CHARS_MAX);
const countGiven = (...values: unknown[]): number => values.filter((value) => value !== undefined).length;

const programFields = {
  code: z.string().optional(),
  tasks: z.array(listedTask).optional(),
  options: runOptions.optional(),
};

export const runRequest = z
  .strictObject({
    ...programFields,
    capability: z.string().min(1).optional(),
    args: json.optional(),
    intent: intent.optional(),
    /** A run that has ended. The writes that it made are taken over, and not sent again. */
    continues: runId.optional(),
    check: z.boolean().optional().describe("Fails a program that has a certain mistake before any call"),
  })
  .refine(
    (request) => countGiven(request.code, request.tasks, request.capability) <= 1,
    "Give only one of code, tasks and capability",
  )
  .refine(
    (request) => countGiven(request.code, request.tasks, request.capability, request.intent || undefined) > 0,
    "Give code, tasks, a capability or an intent",
  );
export type RunRequest = z.input<typeof runRequest>;

export const planRequest = z
  .strictObject(programFields)
  .refine((request) => countGiven(request.code, request.tasks) === 1, "Give either code or tasks");
export type PlanRequest = z.input<typeof planRequest>;

export const checkedPlan = planView.extend({ diagnostics: z.array(diagnostic) });
export type CheckedPlan = z.infer<typeof checkedPlan>;

export const forkRequest = answer.extend({ decision: z.string() });
export type ForkRequest = z.infer<typeof forkRequest>;

/** `next` is the cursor of the following page, and is absent from the last one. */
export const runPage = z.object({ runs: z.array(runSummary), next: z.string().optional() });
export type RunPage = z.infer<typeof runPage>;

/** `next` is the `after` of the following page, and is absent from the last one. */
export const eventPage = z.object({
  events: z.array(runEvent.and(z.object({ index: z.number() }))),
  next: z.number().optional(),
});
export type EventPage = z.infer<typeof eventPage>;

export const planVersions = z.object({ plans: z.array(planView.extend({ version: z.number(), program })) });
export type PlanVersions = z.infer<typeof planVersions>;

export const discoverRequest = z.strictObject({
  intent: intent.min(1),
  limit: z.number().int().positive().max(DISCOVER_LIMIT_MAX).optional(),
  /** Where a listing goes on: of the servers, or of one server's tools. */
  offset: z.number().int().nonnegative().optional(),
  /** Also proposes a workflow for the intent. */
  suggest: z.boolean().optional(),
});
export type DiscoverRequest = z.infer<typeof discoverRequest>;

const signedTool = z.looseObject({
  ...discoveredTool.shape,
  signature: z.string(),
  /** The signature leaves detail out. Giving the tool's id as the intent shows more. */
  shortened: z.boolean().optional(),
  effect,
  verdict,
  /** Rules on its arguments decide each call. */
  conditional: z.boolean().optional(),
});

export const discovery = z.looseObject({
  tools: z.array(signedTool),
  capabilities: z.array(capability.extend({ score: z.number(), signature: z.string() }).loose()),
  example: discovered.shape.example,
  spare: discovered.shape.spare,
  /** By server, the names of all its tools that the search did not find. Only for small servers whose tools lead. */
  otherTools: z.array(z.object({ server: z.string(), names: z.array(z.string()) })).optional(),
  mode: discovered.shape.mode,
  suggestion: suggestion.optional(),
  /** For an intent that asks what is available. */
  servers: z.array(serverSummary).optional(),
  /** For a listing, of the servers or of one server's tools. `next` is the offset of the following page. */
  page: z.object({ offset: z.number(), total: z.number(), next: z.number().optional() }).optional(),
  /** What the tools' servers say about using them. These are the servers' words, not Reprise's or the user's. */
  instructions: z
    .array(z.object({ server: z.string(), text: z.string(), shortened: z.boolean().optional() }))
    .optional(),
  /** Says what is wrong: the learner is away, say, and the tools were ranked by their words alone. */
  notice: z.string().optional(),
});
export type Discovery = z.infer<typeof discovery>;

export const toolListing = z.object({ servers: z.array(catalogueServer) });
export type ToolListing = z.infer<typeof toolListing>;

export const amendmentListing = z.object({
  amendments: z.array(
    z.object({
      tool: z.string(),
      amendment,
      /** It does not apply to the tool as that is defined now. */
      lapsed: z.boolean().optional(),
    }),
  ),
  /** From "allow calls like this", without those that have expired. */
  rules: z.array(rememberedRule.extend({ lapsed: z.boolean().optional() })),
});
export type AmendmentListing = z.infer<typeof amendmentListing>;

/** The ids of the tools that were accepted. */
export const acceptance = z.object({ accepted: z.array(z.string()) });
export type Acceptance = z.infer<typeof acceptance>;

export const defaultsView = runDefaults.extend({ version: z.string() });
export type DefaultsView = z.infer<typeof defaultsView>;

export const keyRequest = z.strictObject({
  name: displayName.optional(),
  /** Keys for one person share their sign-ins to servers. `oidc:SUBJECT` names a token's subject. */
  person: displayName.optional(),
  role: role.exclude(["operator"]),
  expiresAt: instant.optional(),
});
export type KeyRequest = z.infer<typeof keyRequest>;

export const keySummary = z.object({
  id: z.string(),
  name: z.string().optional(),
  person: z.string().optional(),
  tenant: tenantId,
  role,
  createdAt: instant,
  /** To within a minute. It is absent if no use has been recorded. */
  lastUsedAt: instant.optional(),
  expiresAt: instant.optional(),
  revoked: z.boolean(),
});
export type KeySummary = z.infer<typeof keySummary>;

/** The only time that the key itself is shown. */
export const issuedKey = keySummary.extend({ key: z.string() });
export type IssuedKey = z.infer<typeof issuedKey>;

/** RFC 9457. `code` is a `RefusalCode`, or `internal` for a fault of Reprise's own. */
export const problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.number(),
  code: z.string(),
  detail: z.string(),
  /** Why a program cannot be planned, with its place. */
  error: runError.optional(),
});
export type Problem = z.infer<typeof problem>;
