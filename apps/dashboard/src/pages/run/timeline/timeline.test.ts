import { requested } from "@reprise/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { packLanes } from "../state/lanes.ts";
import { spansOf } from "../state/spans.ts";
import { scaleOf } from "./scale.ts";

const SEEDED = { seed: 1 };
const intervals = (longest: number) =>
  fc.array(
    fc
      .tuple(fc.nat(20 * longest), fc.integer({ min: 1, max: longest }))
      .map(([from, ms]) => ({ from, to: from + ms })),
  );

test("lanes hold every interval without overlap, and are as many as were ever at once", () => {
  fc.assert(
    fc.property(intervals(5), (all) => {
      const lanes = packLanes(all);
      const atOnce = all.map((a) => all.filter((b) => b.from <= a.from && a.from < b.to).length);
      expect(lanes).toHaveLength(Math.max(0, ...atOnce));
      expect(new Set(lanes.flat())).toEqual(new Set(all));
      for (const lane of lanes)
        expect(lane.every((it, n) => n === 0 || lane[n - 1].to <= it.from)).toBe(true);
    }),
    SEEDED,
  );
});

describe("the scale", () => {
  test("rises from 0 to 1, and can be read back", () => {
    fc.assert(
      fc.property(intervals(2000), fc.nat(49_999), (busy, at) => {
        const scale = scaleOf(busy, { from: 0, to: 50_000 });
        expect([scale.positionOf(0), scale.positionOf(50_000)]).toEqual([0, 1]);
        expect(scale.positionOf(at + 1)).toBeGreaterThan(scale.positionOf(at));
        expect(scale.timeAt(scale.positionOf(at))).toBeCloseTo(at);
      }),
      SEEDED,
    );
  });

  test("leaves most of the width to the calls around an hour's wait", () => {
    const busy = [
      { from: 0, to: 100 },
      { from: 3_600_100, to: 3_600_200 },
    ];
    const scale = scaleOf(busy, { from: 0, to: 3_600_200 });
    expect(scale.breaks).toEqual([{ from: 100, to: 3_600_100 }]);
    expect([scale.positionOf(100), scale.positionOf(3_600_100)]).toEqual([0.4, 0.6]);
  });

  test("copes with a run that took no time", () => {
    expect(scaleOf([{ from: 5, to: 5 }], { from: 5, to: 5 }).positionOf(5)).toBe(0);
  });
});

describe("a span", () => {
  const value = { kind: "value", value: 1 };
  const ask = (id, kind) => ({ type: "decision.opened", decision: { id, kind, calls: [{ id: "c" }] } });
  const answer = (decision, action) => ({ type: "decision.resolved", decision, answer: { action } });
  const spanOf = (timed: Record<number, object>, code = new Map()) =>
    spansOf(
      Object.entries(timed).map(([at, event]) => ({ ...event, at: Number(at) })),
      code,
    )[0];

  test("of a gated write that fell into doubt waits, works, waits and works", () => {
    const span = spanOf({
      10: requested("c", { verdict: "ask" }),
      11: ask("d1", "approval"),
      50: answer("d1", "approve"),
      60: { type: "call.sent", call: "c" },
      70: { type: "call.doubted", call: "c" },
      71: ask("d2", "in_doubt"),
      80: answer("d2", "retry"),
      85: { type: "call.sent", call: "c" },
      99: { type: "call.settled", call: "c", outcome: value, durationMs: 9 },
    });
    expect(span).toMatchObject({ status: "done", durationMs: 9 });
    expect(span.segments).toEqual([
      { kind: "wait", from: 10, to: 60 },
      { kind: "work", from: 60, to: 70 },
      { kind: "wait", from: 70, to: 85 },
      { kind: "work", from: 90, to: 99 },
    ]);
  });

  test("of a read that was fetched early lies where the read was in flight", () => {
    const settled = { type: "call.settled", call: "c", outcome: value, fetched: { from: 2, to: 30 } };
    const span = spanOf({ 40: requested("c", { effect: "read", verdict: "allow" }), 41: settled });
    expect(span).toMatchObject({ durationMs: 28, segments: [{ kind: "work", from: 2, to: 30 }] });
  });

  test("that is open when the run ends stops there", () => {
    const span = spanOf({ 1: { type: "timer.set", call: "t" }, 7: { type: "run.ended" } });
    expect(span).toMatchObject({ status: "stopped", segments: [{ kind: "wait", from: 1, to: 7 }] });
  });

  test("of code that runs again and again has all its time, and a bounded number of bars", () => {
    const turn = [
      { type: "task.started", task: "t" },
      { type: "task.finished", task: "t", durationMs: 1 },
    ];
    const span = spanOf({ ...Array(200).fill(turn).flat() }, new Map([["t", "map"]]));
    expect(span.durationMs).toBe(200);
    expect(span.segments).toHaveLength(50);
    expect(span.segments.at(-1)).toEqual({ kind: "work", from: 398, to: 399 });
  });
});
