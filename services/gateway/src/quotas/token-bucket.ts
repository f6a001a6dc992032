// A bucket holds a minute's requests, and fills evenly over a minute.
import { z } from "zod";

const MINUTE_MS = 60_000;

export const bucket = z.object({ format: z.literal(1), requests: z.number(), at: z.number() });
export type TokenBucket = z.infer<typeof bucket>;

/** Its time never goes back, so that replicas whose clocks differ cannot fill it twice for the same moments. */
export function refilled(before: TokenBucket | undefined, perMinute: number, now: number): TokenBucket {
  if (!before) return { format: 1, requests: perMinute, at: now };
  const at = Math.max(now, before.at);
  const requests = Math.min(perMinute, before.requests + ((at - before.at) * perMinute) / MINUTE_MS);
  return { format: 1, requests, at };
}

export function takeTokens(before: TokenBucket, wanted: number): { after: TokenBucket; granted: number } {
  const granted = Math.min(wanted, Math.floor(before.requests));
  return { after: { ...before, requests: before.requests - granted }, granted };
}

export function msUntilNext({ requests }: TokenBucket, perMinute: number): number {
  return Math.ceil((Math.max(1 - requests, 0) * MINUTE_MS) / perMinute);
}
