import { z } from "zod";
import { checkReport } from "../../control/capability-check.ts";
import { completion, completionRequest, contentKind } from "../../http/content.ts";
import { runStatus, stateView } from "../../http/run-view.ts";
import { signInCallback, signInListing, signInRequest, signInStart, signInView } from "../../http/sign-in.ts";
import { principal, runId, runRef, tenantId } from "../../identity.ts";
import { json, jsonObject } from "../../json.ts";
import { runError } from "../../outcome.ts";
import { answer } from "../decision.ts";
import { offer, previewView } from "../preview.ts";
import { submission } from "../submission.ts";

export const replayReport = z.object({
  run: runId,
  /** Whether the chain and signature hold and the program did again exactly what the journal says. */
  matches: z.boolean(),
  status: runStatus,
  result: json.optional(),
  error: runError.optional(),
  /** `foreign`: valid, under a key that is not this installation's. `none`: the run has not ended. */
  signature: z.enum(["own", "foreign", "invalid", "none"]),
  /** The fingerprint of the key that signed. */
  signedBy: z.string().optional(),
  /** The first thing that differs, and the index of the entry at which it does. */
  difference: z.object({ index: z.number(), message: z.string() }).optional(),
  /** With `until`: the state after that entry. */
  state: stateView.optional(),
});
export type ReplayReport = z.infer<typeof replayReport>;

const tally = z.object({
  hits: z.number(),
  misses: z.number(),
  entries: z.number(),
  /** For each hit, the time of the call that filled its entry. */
  savedMs: z.number(),
});

/** Of one executor, since it started. */
export const cacheStatistics = z.object({ reads: tally, capabilities: tally, programs: tally });
export type CacheStatistics = z.infer<typeof cacheStatistics>;
export type CacheLevel = keyof CacheStatistics;

const toServer = z.object({ tenant: tenantId, by: principal, server: z.string() });

export const executorQueries = {
  cache: { name: "executor.cache", request: z.object({ tenant: tenantId }), reply: cacheStatistics },
  /** Answered once the first catalogue load has been tried and runs are taken. */
  ready: { name: "executor.ready", request: z.object({ tenant: tenantId }), reply: z.object({}) },
  /** Answered once the tenant's catalogue shows its servers and policy as they were when it was asked. */
  catalogue: { name: "executor.catalogue", request: z.object({ tenant: tenantId }), reply: z.object({}) },
  listContent: {
    name: "executor.list-content",
    request: toServer.extend({ kind: contentKind }),
    reply: z.object({ items: z.array(jsonObject) }),
  },
  complete: {
    name: "executor.complete",
    request: toServer.extend({ params: completionRequest }),
    reply: completion,
  },
  subscribe: {
    name: "executor.subscribe",
    request: toServer.extend({ uri: z.string() }),
    reply: z.object({}),
  },
  listSignIns: {
    name: "executor.list-sign-ins",
    request: toServer.omit({ server: true }),
    reply: signInListing,
  },
  beginSignIn: {
    name: "executor.begin-sign-in",
    request: toServer.extend({ ...signInRequest.shape, gatewayClientId: z.string().optional() }),
    reply: signInStart,
  },
  completeSignIn: {
    name: "executor.complete-sign-in",
    request: toServer.extend({ callback: signInCallback }),
    reply: signInView,
  },
  signOut: { name: "executor.sign-out", request: toServer, reply: signInView },
  replay: {
    name: "executor.replay",
    request: z.object({
      tenant: tenantId,
      /** A stored run, or the batches of an exported one. */
      journal: z.union([z.object({ run: runId }), z.object({ batches: z.array(z.string()) })]),
      until: z.number().int().nonnegative().optional(),
    }),
    reply: replayReport,
  },
  preview: {
    name: "executor.preview",
    request: runRef.extend({ decision: z.string() }),
    reply: z.object({ preview: previewView, offer }),
  },
  dryRun: {
    name: "executor.dry-run",
    request: z.object({ tenant: tenantId, submission }),
    reply: previewView,
  },
  checkCapability: {
    name: "executor.check-capability",
    request: z.object({
      tenant: tenantId,
      name: z.string(),
      /** With `false`, an imported capability that nobody has asked for is only type-checked. */
      previewImports: z.boolean().default(true),
    }),
    reply: checkReport,
  },
  /** Lists the tenant's latest runs in its ledger. `signer` is the fingerprint of this installation's key. */
  updateLedger: {
    name: "executor.ledger",
    request: z.object({ tenant: tenantId }),
    reply: z.object({ signer: z.string() }),
  },
  fork: {
    name: "executor.fork",
    /** `as` is the id for the new run. */
    request: runRef.extend({ decision: z.string(), answer, by: principal, as: runId.optional() }),
    reply: z.object({ run: runId }),
  },
} as const;
