import fc from "fast-check";
import { expect, test } from "vitest";
import { byteLength, nestsDeeperThan } from "./json-text.ts";

test("text is measured as JSON.parse and Buffer would", () => {
  const depthOf = (item: unknown): number =>
    typeof item === "object" && item !== null ? 1 + Math.max(0, ...Object.values(item).map(depthOf)) : 0;
  const stringUnit = fc.constantFrom(...'[]{}"\\aé漢😀');
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit }), fc.nat(4), (item, depthMax) => {
      const json = JSON.stringify(item);
      expect([nestsDeeperThan(json, depthMax), byteLength(json)]).toEqual([
        depthOf(item) > depthMax,
        Buffer.byteLength(json),
      ]);
    }),
    { seed: 7, numRuns: 500 },
  );
});
