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

test("an approved preview covers only the program's own call, to the tool as it was defined", () => {
  const calls = [{ id: "2", tool: "crm:send", args: {}, toolDigest: "seen", status: "approved" }];
  const state = foldRun(story([{ type: "preview.approved", decision: "d1", preview: "p", calls }]));
  const isCovered = (digest, origin) => {
    const found = { id: "crm:send", effect: "write", verdict: "ask", digest };
    const checks = { toolbox: { checkArguments() {} } };
    const events = requestEvents(state, { call: "2", args: {}, origin }, { kind: "found", found }, checks);
    return events.some((event) => event.covered);
  };
  expect(isCovered("seen", "program")).toBe(true);
  expect(isCovered("changed", "program")).toBe(false);
  for (const origin of ["injected", "modified", "undo"]) expect(isCovered("seen", origin)).toBe(false);
});
