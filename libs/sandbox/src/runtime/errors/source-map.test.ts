import { encodedMappings, originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import fc from "fast-check";
import { expect, test } from "vitest";
import { originalPosition } from "./source-map.ts";

test("positions are those that trace-mapping finds", () => {
  const segments = fc.uniqueArray(fc.tuple(fc.nat(80), fc.constant(0), fc.nat(2000), fc.nat(2000)), {
    selector: ([column]) => column,
  });
  const lines = fc.array(segments.map((line) => line.toSorted(([a], [b]) => a - b)));
  fc.assert(
    fc.property(lines, fc.integer({ min: 1, max: 10 }), fc.nat(90), (mappings, line, column) => {
      const map = new TraceMap({ version: 3, names: [], sources: ["program"], mappings });
      const found = originalPositionFor(map, { line, column });
      expect(originalPosition(encodedMappings(map), { line, column: column + 1 })).toEqual(
        found.line === null ? undefined : { line: found.line, column: found.column + 1 },
      );
    }),
    { seed: 7, numRuns: 500 },
  );
});
