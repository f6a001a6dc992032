// The keys of the configuration file that tune Reprise itself.
import { limits, ownQuotas, timeZone } from "@reprise/contracts";
import { z } from "zod";
import { learning } from "./learning.ts";
import { oidc, tenantServers } from "./tenancy.ts";

const HOUR_MS = 3_600_000;
const positive = z.number().int().positive();

export const settings = z.strictObject({
  limits: limits.prefault({}),
  /** Of the runs that name none. Without it, the machine's. */
  timeZone: timeZone.optional(),
  /** For every tenant that has no value of its own. `null` lifts a quota that tenants have by default. */
  quotas: ownQuotas.default({}),
  learning: learning.prefault({}),
  tenantServers: tenantServers.prefault({}),
  oidc: oidc.optional(),
  decisions: z
    .strictObject({
      expireAfterMs: positive.default(24 * HOUR_MS),
      webhook: z
        .strictObject({ url: z.url({ protocol: /^https?$/ }), secret: z.string().min(16) })
        .optional(),
    })
    .prefault({}),
  catalogue: z
    .strictObject({
      /** How long start-up waits for servers whose tools are not known yet. They join later if they need longer. */
      waitMs: z.number().int().nonnegative().max(HOUR_MS).default(10_000),
    })
    .prefault({}),
  http: z
    .strictObject({
      /** The largest request body. */
      bodyBytes: positive.default(64 * 1024 * 1024),
      /** Where people reach the gateway, for links to the dashboard. */
      publicUrl: z
        .url({ protocol: /^https?$/, abort: true })
        .refine((url) => new URL(url).href === `${new URL(url).origin}/`, "Give an origin, with no path.")
        .optional(),
      /** Host names by which the gateway may be reached, beside localhost and IP addresses. */
      allowedHosts: z.array(z.hostname()).default([]),
      /** Origins of web pages, other than the gateway's own, that may call it. */
      allowedOrigins: z.array(z.url({ protocol: /^https?$/ })).default([]),
    })
    .prefault({}),
  mcp: z
    .strictObject({
      /** The longest reply of an MCP tool. The rest is read with `control`. */
      replyChars: positive.min(4000).default(20_000),
      /** How long an MCP tool waits for a run before it gives a handle. Clients give up after 60 s. */
      waitMs: positive.default(50_000),
    })
    .prefault({}),
  speculation: z
    .strictObject({
      /** A predicted read is fetched only above this confidence. */
      confidence: z.number().min(0).max(1).default(0.7),
      /** How many reads one executor may fetch on predictions for one tenant in a minute. */
      readsPerMinute: z.number().int().nonnegative().default(120),
    })
    .prefault({}),
  cache: z
    .strictObject({
      /** How many results one executor keeps in all. */
      entries: positive.default(10_000),
      /** Their size in all. */
      bytes: positive.default(100 * 1024 * 1024),
      /** How many of them one capability may have. */
      entriesPerCapability: positive.default(100),
    })
    .prefault({}),
  sandbox: z
    .strictObject({
      /** How many sandbox processes one executor may have. Each serves one tenant, and further tenants take turns. */
      processes: positive.default(32),
      /** `auto` confines them as far as the system allows. With `required`, an executor that cannot does not start. */
      confinement: z.enum(["auto", "required", "off"]).default("auto"),
    })
    .prefault({}),
  executor: z
    .strictObject({
      /** How many runs one executor holds at once. */
      slots: positive.default(64),
      /** How long SIGTERM waits for writes in flight. */
      drainMs: positive.default(20_000),
    })
    .prefault({}),
});
export type Settings = z.infer<typeof settings>;
