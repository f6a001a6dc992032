import fc from "fast-check";
import { expect, test } from "vitest";
import { addTimer, NO_TIMERS, removeTimer } from "./timers.ts";

test("the next timer is the earliest that is pending, and of equals the first that was set", () => {
  const step = fc.oneof(fc.record({ set: fc.nat(5) }), fc.record({ remove: fc.nat() }));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
      let timers = NO_TIMERS;
      const plain = [];
      for (const [index, next] of steps.entries()) {
        if ("set" in next) {
          plain.push({ call: String(index), dueAt: next.set });
          timers = addTimer(timers, plain.at(-1));
        } else if (plain.length > 0) {
          timers = removeTimer(timers, plain.splice(next.remove % plain.length, 1)[0].call);
        }
        expect(timers.next?.call).toBe(plain.toSorted((a, b) => a.dueAt - b.dueAt)[0]?.call);
      }
    }),
    { seed: 4 },
  );
});
