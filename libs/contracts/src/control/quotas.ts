// What a tenant may use, and how long its runs are kept.
import { z } from "zod";
import { DEFAULT_TENANT, principal, tenantId } from "../identity.ts";
import { RefusedError } from "../refusal.ts";

const positive = z.number().int().positive();

/** A tenant's unfinished runs are listed in one record, which has room for this many. */
const CONCURRENT_RUNS_MAX = 5000;

const amounts = {
  requestsPerMinute: positive.max(6_000_000),
  /** Runs that have not ended, waiting ones included. */
  concurrentRuns: positive.max(CONCURRENT_RUNS_MAX),
  storedBytes: positive,
  /** How long a run is kept after its end, and a conversation after its last message. */
  retentionDays: positive.max(36_500),
};

export type QuotaName = keyof typeof amounts;
export const QUOTA_NAMES = Object.keys(amounts) as readonly QuotaName[];

function eachAmount<Schema extends z.ZodType>(
  wrap: (amount: z.ZodNumber) => Schema,
): Record<QuotaName, Schema> {
  const entries = QUOTA_NAMES.map((name) => [name, wrap(amounts[name])]);
  return Object.fromEntries(entries) as Record<QuotaName, Schema>;
}

/** One that is absent has no limit. */
export const quotas = z.strictObject(amounts).partial();
export type Quotas = z.infer<typeof quotas>;

/** One that is absent has its default, and `null` has no limit. */
export const ownQuotas = z.strictObject(eachAmount((amount) => amount.nullable())).partial();
export type OwnQuotas = z.infer<typeof ownQuotas>;

/** One that is absent stays as it is. */
export const quotaChange = z
  .strictObject(eachAmount((amount) => z.union([amount, z.null(), z.literal("default")])))
  .partial();
export type QuotaChange = z.infer<typeof quotaChange>;

export const quotasEvent = z.object({ type: z.literal("quotas.set"), by: principal, quotas: ownQuotas });
export type QuotasEvent = z.infer<typeof quotasEvent>;

/** More than honest use needs, and less than would exhaust a deployment. */
const HOSTED_QUOTAS: Quotas = {
  requestsPerMinute: 12_000,
  concurrentRuns: CONCURRENT_RUNS_MAX,
  storedBytes: 10 * 1024 ** 3,
};

/** The operator's own tenant has only the quotas that are configured. */
export function defaultQuotasOf(tenant: string, configured: OwnQuotas): OwnQuotas {
  return tenant === DEFAULT_TENANT ? configured : { ...HOSTED_QUOTAS, ...configured };
}

export function quotasInForce(defaults: OwnQuotas, own: OwnQuotas): Quotas {
  const entries = Object.entries({ ...defaults, ...own });
  return Object.fromEntries(entries.filter(([, amount]) => typeof amount === "number"));
}

export function changedQuotas(own: OwnQuotas, change: QuotaChange): OwnQuotas {
  const entries = Object.entries({ ...own, ...change });
  return Object.fromEntries(entries.filter(([, amount]) => amount !== "default"));
}

export const usage = z.object({
  tenant: tenantId,
  /** Those in force. */
  quotas,
  own: ownQuotas,
  /** Of `own`. */
  version: z.string(),
  /** How many could be made at once just now. Absent without that quota. */
  requestsLeft: z.number().optional(),
  unfinishedRuns: z.number(),
  storedBytes: z.object({ journals: z.number(), history: z.number(), total: z.number() }),
});
export type Usage = z.infer<typeof usage>;

/** The tenant is over a quota. The same request may succeed later. */
export class QuotaError extends RefusedError {
  readonly retryAfterSeconds: number;

  constructor(cause: string, retryAfterMs: number) {
    const seconds = Math.max(1, Math.ceil(retryAfterMs / 1000));
    super("quota_exceeded", `${cause} Try again in ${seconds} s.`);
    this.retryAfterSeconds = seconds;
  }
}
