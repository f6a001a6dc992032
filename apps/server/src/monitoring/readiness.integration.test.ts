import { createLogger } from "@reprise/platform/logging";
import { testContext } from "@reprise/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { Readiness } from "./readiness.ts";

test("a check that gets no answer fails, says why, and is asked afresh the next time", async () => {
  const logger = createLogger("silent");
  vi.spyOn(logger, "child").mockReturnValue(logger);
  const warn = vi.spyOn(logger, "warn");
  const context = await testContext({ logger });
  onTestFinished(() => context.close());
  const checkReady = vi.fn(async () => {}).mockReturnValueOnce(new Promise(() => {}));
  const readiness = new Readiness(context, new Map([["learner", { checkReady, stop: async () => {} }]]));

  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const probes = [1, 2].map(() => readiness.checks.get("learner").passes());
  vi.runOnlyPendingTimers().useRealTimers();

  expect(await Promise.all(probes)).toEqual([false, false]);
  expect(checkReady).toHaveBeenCalledOnce();
  expect(warn.mock.calls).toEqual([
    [{ reason: "Error: No answer came in 2000 ms." }, "A readiness check fails."],
  ]);
  expect(await readiness.report()).toEqual({ isReady: true, checks: { log: true, learner: true } });
});
