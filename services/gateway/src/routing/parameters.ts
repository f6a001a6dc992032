// What routes read from a URL or a header, where everything is text.
import { tenantId } from "@reprise/contracts";
import { z } from "zod";

const WAIT_MS_MAX = 3_600_000;
const IDEMPOTENCY_KEY_CHARS_MAX = 4096;

export const ofTenant = z.object({ tenant: tenantId });
export const ofRun = z.object({ run: z.string().max(256) });

export const wholeNumber = z
  .string()
  .regex(/^\d{1,15}$/, "Expected a whole number")
  .transform(Number);

export const waiting = z.object({
  wait: wholeNumber
    .transform((ms) => Math.min(ms, WAIT_MS_MAX))
    .optional()
    .describe("Holds the reply until the run is no longer running, for at most this many milliseconds"),
});

/** Where a client takes up a list of events: after this index, or after the one in the header. */
export const afterIndex = z.literal("-1").transform(Number).or(wholeNumber).default(-1);
export const lastEventId = z.object({ "last-event-id": wholeNumber.optional() });

export function pageSize(fallback: number, max: number): z.ZodType<number, string | undefined> {
  return wholeNumber.pipe(z.number().min(1).max(max)).default(fallback);
}

/** A date without a time is midnight UTC. */
export const moment = z.union(
  [wholeNumber, z.iso.date().transform(Date.parse), z.iso.datetime({ offset: true }).transform(Date.parse)],
  "Expected a date such as 2026-01-31, a time such as 2026-01-31T12:00:00Z, or milliseconds since 1970",
);

/** The header's draft standard quotes the key, and a key that is not ASCII travels percent-encoded. */
function decodeKey(header: string): string {
  const key = header.replace(/^"(.+)"$/, "$1");
  try {
    return decodeURI(key);
  } catch {
    return key;
  }
}

export const idempotency = z.object({
  "idempotency-key": z.string().min(1).max(IDEMPOTENCY_KEY_CHARS_MAX).transform(decodeKey).optional(),
});
