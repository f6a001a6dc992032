// Per-tenant facts that outlive runs. Every service may fold each topic.
import { z } from "zod";
import { serverOutline } from "../http/registration.ts";
import { instant, principal, role } from "../identity.ts";
import { jsonObject } from "../json.ts";
import { runDefaults } from "../messages/submission.ts";
import { capability } from "./capability.ts";
import { catalogueServer, claim } from "./catalogue.ts";
import { serverPolicy } from "./policy.ts";
import { quotasEvent } from "./quotas.ts";
import { deletionEvent, erasureEvent } from "./removal.ts";
import { rememberedRule } from "./rules.ts";

export interface ControlTopic<Event> {
  readonly topic: `control.${string}`;
  readonly event: z.ZodType<Event>;
}

export const CONTROL_FORMAT = 1;

const accessEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("tenant.created"), by: principal }),
  z.object({
    type: z.literal("key.issued"),
    by: principal,
    id: z.string(),
    name: z.string().optional(),
    person: z.string().optional(),
    hash: z.string(),
    role,
    expiresAt: instant.optional(),
  }),
  z.object({ type: z.literal("key.renamed"), by: principal, id: z.string(), name: z.string() }),
  z.object({ type: z.literal("key.revoked"), by: principal, id: z.string(), name: z.string().optional() }),
  /** Kept under the default tenant, for all of them. */
  z.object({ type: z.literal("secrets.resealed"), by: principal, count: z.number() }),
]);
export type AccessEvent = z.infer<typeof accessEvent>;

/** What an approver can have remembered about a tool. */
export const amendment = z.enum(["always_allow", "read_only"]);
export type Amendment = z.infer<typeof amendment>;

const policyEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("policy.amended"),
    by: principal,
    tool: z.string(),
    amendment,
    /** Of the definition that the approver saw. One that is absent is that of the tool as it was first seen. */
    digest: z.string().optional(),
    claim: claim.optional(),
  }),
  z.object({ type: z.literal("policy.restored"), by: principal, tool: z.string() }),
  rememberedRule.extend({
    type: z.literal("rule.remembered"),
    by: principal,
    savedAt: instant,
    digest: z.string(),
    claim: claim.optional(),
  }),
  z.object({ type: z.literal("rule.forgotten"), by: principal, tool: z.string(), id: z.string() }),
  /** Unlike `policy.restored`, it leaves the tool's rules. */
  z.object({ type: z.literal("amendment.forgotten"), by: principal, tool: z.string() }),
  /** The tool's rules now hold for this definition. */
  z.object({ type: z.literal("rules.accepted"), by: principal, tool: z.string(), digest: z.string(), claim }),
]);
export type PolicyEvent = z.infer<typeof policyEvent>;

/** What is kept of a tool for good, also while no server lists it. */
const seenTool = z.object({
  name: z.string(),
  firstDigest: z.string(),
  /** Both are absent for a write that is known only from a stored catalogue, which may lack its hints. */
  firstClaim: claim.optional(),
  claim: claim.optional(),
  /** When its claim last became more dangerous. */
  riskierAt: instant.optional(),
  /** It has called itself a read ever since it was first seen, or since a person accepted it as one. */
  isRead: z.boolean(),
});
export type SeenTool = z.infer<typeof seenTool>;

const seenToolsEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("tools.seen"), server: z.string(), tools: z.array(seenTool) }),
  z.object({
    type: z.literal("reads.accepted"),
    by: principal,
    server: z.string(),
    tools: z.array(z.object({ name: z.string(), digest: z.string() })),
  }),
]);
export type SeenToolsEvent = z.infer<typeof seenToolsEvent>;

const ofServer = z.object({ by: principal, server: z.string() });

const serverEvent = z.discriminatedUnion("type", [
  /** The entry holds secrets, so it is kept apart, encrypted, under its `version`. */
  ofServer.extend({ type: z.literal("server.registered"), version: z.string(), outline: serverOutline }),
  ofServer.extend({ type: z.literal("server.unregistered") }),
  ofServer.extend({ type: z.literal("policy.set"), policy: serverPolicy }),
  ofServer.extend({ type: z.literal("policy.cleared") }),
]);
export type ServerEvent = z.infer<typeof serverEvent>;

const defaultsEvent = z.object({ type: z.literal("defaults.set"), by: principal, defaults: runDefaults });
export type DefaultsEvent = z.infer<typeof defaultsEvent>;

const catalogueEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("server.listed"), server: catalogueServer }),
  z.object({ type: z.literal("server.removed"), name: z.string() }),
]);
export type CatalogueEvent = z.infer<typeof catalogueEvent>;

const capabilityEvent = z.discriminatedUnion("type", [
  /** It is the current version from now on. An earlier release gave a new number to each edit of the only version. */
  z.object({
    type: z.literal("capability.defined"),
    capability: capability.overwrite((it) => (it.lineage === undefined ? { ...it, version: 1 } : it)),
  }),
  /** Several versions at once, of which those in `kept` do not become current. */
  z.object({
    type: z.literal("capabilities.added"),
    current: z.array(capability),
    kept: z.array(capability),
  }),
  /** With `at` it was deleted, with all its versions. Without it, an earlier release renamed it. */
  z.object({ type: z.literal("capability.removed"), name: z.string(), at: instant.optional() }),
  /** Stands in for all the events of one version, and holds none of its text. `suppressedAt` is by fingerprint. */
  capability.pick({ fromRun: true, createdAt: true }).extend({
    type: z.literal("capability.erased"),
    suppressedAt: z.record(z.string(), instant),
    lineage: z.string().optional(),
    version: z.number().optional(),
  }),
]);
export type CapabilityEvent = z.infer<typeof capabilityEvent>;

export const controlTopics = {
  access: { topic: "control.access", event: accessEvent },
  policy: { topic: "control.policy", event: policyEvent },
  servers: { topic: "control.servers", event: serverEvent },
  defaults: { topic: "control.defaults", event: defaultsEvent },
  catalogue: { topic: "control.catalogue", event: catalogueEvent },
  seenTools: { topic: "control.seen", event: seenToolsEvent },
  capabilities: { topic: "control.capabilities", event: capabilityEvent },
  quotas: { topic: "control.quotas", event: quotasEvent },
  erasures: { topic: "control.erasures", event: erasureEvent },
  deletions: { topic: "control.deletions", event: deletionEvent },
} as const satisfies Record<string, ControlTopic<unknown>>;

/** An administrative event, as it may be shown. */
export const change = z.object({ at: instant, by: principal, type: z.string(), details: jsonObject });
export type Change = z.infer<typeof change>;

/** `next` is the cursor of the following page, and is absent from the last one. */
export const changePage = z.object({ changes: z.array(change), next: z.string().optional() });
export type ChangePage = z.infer<typeof changePage>;
