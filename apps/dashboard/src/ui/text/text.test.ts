import { expect, test } from "vitest";
import { formatDuration, formatRelative } from "./format.ts";

test("durations are given in the units that suit them", () => {
  const durations = [0, 0.04, 2.26, 186.4, 999.7, 12_340, 61_000, 7_200_000, 90_000_000];
  expect(durations.map(formatDuration).join(", ")).toBe(
    "0 ms, <0.1 ms, 2.3 ms, 186 ms, 1 s, 12.3 s, 1 min 1 s, 2 h, 1 d 1 h",
  );
});

test("times are given relative to now, and a clock that is slightly ahead does not show", () => {
  expect([1000, -120_000, 86_400_000].map((at) => formatRelative(at, 0))).toEqual([
    "just now",
    "2 minutes ago",
    "in 24 hours",
  ]);
});
