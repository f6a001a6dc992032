import fc from "fast-check";
import { expect, test } from "vitest";
import { msUntilNext, refilled, takeTokens, type TokenBucket } from "./token-bucket.ts";

const step = fc.record({ afterMs: fc.nat(20_000), skewMs: fc.nat(3000), wanted: fc.nat(50) });

test("no more is granted than a burst and what the time allows, and a wait that is named is enough", () => {
  const holds = fc.property(fc.integer({ min: 1, max: 100 }), fc.array(step), (perMinute, steps) => {
    let bucket: TokenBucket = refilled(undefined, perMinute, 0);
    let [now, total] = [0, 0];
    for (const { afterMs, skewMs, wanted } of steps) {
      now += afterMs;
      const { after, granted } = takeTokens(refilled(bucket, perMinute, now - skewMs), wanted);
      [bucket, total] = [after, total + granted];
      expect(total).toBeLessThanOrEqual(perMinute + (now * perMinute) / 60_000 + 1e-6);
      const later = refilled(bucket, perMinute, bucket.at + msUntilNext(bucket, perMinute) + 1);
      expect(takeTokens(later, 1).granted).toBe(1);
    }
  });
  fc.assert(holds, { seed: 8 });
});
