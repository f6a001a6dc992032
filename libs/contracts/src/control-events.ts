// Per-tenant facts that outlive runs. Each topic has one writing service, and every service may fold it.
import { z } from "zod";
import { capability } from "./capability.ts";
import { catalogueServer } from "./catalogue.ts";
import { instant, principal, role } from "./identity.ts";
import { runDefaults } from "./submission.ts";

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
    hash: z.string(),
    role,
    expiresAt: instant.optional(),
  }),
  z.object({ type: z.literal("key.revoked"), by: principal, id: z.string() }),
]);
export type AccessEvent = z.infer<typeof accessEvent>;

/** What an approver can have remembered about a tool. */
export const amendment = z.enum(["always_allow", "read_only"]);
export type Amendment = z.infer<typeof amendment>;

const policyEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("policy.amended"), by: principal, tool: z.string(), amendment }),
  z.object({ type: z.literal("policy.restored"), by: principal, tool: z.string() }),
]);
export type PolicyEvent = z.infer<typeof policyEvent>;

const defaultsEvent = z.object({ type: z.literal("defaults.set"), by: principal, defaults: runDefaults });
export type DefaultsEvent = z.infer<typeof defaultsEvent>;

const catalogueEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("server.listed"), server: catalogueServer }),
  z.object({ type: z.literal("server.removed"), name: z.string() }),
]);
export type CatalogueEvent = z.infer<typeof catalogueEvent>;

const capabilityEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("capability.defined"), capability }),
  /** With `at` it was deleted, and without it renamed. */
  z.object({ type: z.literal("capability.removed"), name: z.string(), at: instant.optional() }),
]);
export type CapabilityEvent = z.infer<typeof capabilityEvent>;

export const controlTopics = {
  access: { topic: "control.access", event: accessEvent },
  policy: { topic: "control.policy", event: policyEvent },
  defaults: { topic: "control.defaults", event: defaultsEvent },
  catalogue: { topic: "control.catalogue", event: catalogueEvent },
  capabilities: { topic: "control.capabilities", event: capabilityEvent },
} as const satisfies Record<string, ControlTopic<unknown>>;
