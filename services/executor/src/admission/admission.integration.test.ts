import { learnerQueries, runOptions } from "@reprise/contracts";
import { aPlan, aSubmission } from "@reprise/testing";
import { expect, test } from "vitest";
import { testEngine } from "../run/fixtures/test-engine.ts";
import { Admission } from "./admission.ts";

test("a plan that keeps failing to get in fails its run with the reason", async () => {
  await using engine = await testEngine();
  const admission = new Admission({ ...engine, quotas: {}, worker: { expect() {} } });
  const fault = JSON.stringify({ kind: "fault", message: "The disk is full." });
  await engine.bus.signals.respond(learnerQueries.discover.name, async () => fault);
  const submission = aSubmission({ intent: "find", options: runOptions.parse({ tools: "discovered" }) });

  await expect(admission.admitPlan(submission, aPlan(), { id: "1", attempt: 9 })).rejects.toThrow(
    "The disk is full.",
  );
  await admission.admitPlan(submission, aPlan(), { id: "1", attempt: 10 });
  expect((await engine.journals.load(submission)).state.outcome).toMatchObject({
    status: "failed",
    error: { message: expect.stringContaining("The disk is full.") },
  });
});
