import { foldRun } from "@reprise/run";
import { APPROVER, opened, requested, story } from "@reprise/testing";
import { expect, test } from "vitest";
import { requestEvents } from "./request-events.ts";

test("a grant covers a tool only as it was defined when it was given", () => {
  const calls = [{ id: "1", tool: "crm:send", args: {}, toolDigest: "seen" }];
  const answered = {
    type: "decision.resolved",
    decision: "d1",
    answer: { action: "approve", grant: 5 },
    by: APPROVER,
  };
  const state = foldRun(story([requested("1"), opened("d1", "approval", [], { calls }), answered]));
  const isGranted = (digest) => {
    const found = { id: "crm:send", effect: "write", verdict: "ask", digest };
    const wanted = { call: "2", args: {}, origin: "program" };
    return requestEvents(state, wanted, { kind: "found", found }, { toolbox: { checkArguments() {} } })[0]
      .granted;
  };
  expect([isGranted("seen"), isGranted("changed")]).toEqual([true, undefined]);
});
