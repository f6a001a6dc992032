import { AGENT, opened, story } from "@reprise/testing";
import { expect, test } from "vitest";
import { decideModelOutcome, decideReferral, evolve, foldRun, nextDeadline, viewOf } from "./index.ts";

const layer = { index: 1, tasks: [], results: {} };
const model = { name: "judge", askAt: 100 };
const checkpoint = opened("d1", "checkpoint", [], { audience: "agent", layer, model, expiresAt: 1e6 });
const referral = { type: "decision.referred", decision: "d1" };
const command = (type) => ({ type: "command.accepted", id: type, command: { type }, by: AGENT });
const sure = { kind: "answered", answer: { action: "approve", confidence: 1, reason: "Fine." }, commands: 0 };

function given(...events) {
  const state = foldRun(story(events));
  return { ...state, submission: { ...state.submission, modelTimeoutMs: 1000 } };
}
const answered = (state) => decideModelOutcome(state, { decision: "d1", outcome: sure }, 500);

test("a checkpoint goes to the model when the agent's time is up, and to a person when the model's is", () => {
  const open = given(checkpoint);
  expect([nextDeadline(open), decideReferral(open, 99)]).toEqual([100, []]);
  const referred = decideReferral(open, 100).reduce(evolve, open);
  expect([nextDeadline(referred), decideReferral(referred, 16_099)]).toEqual([16_100, []]);
  const passed = decideReferral(referred, 16_100).reduce(evolve, referred);
  expect(viewOf(passed).pending).toMatchObject([{ id: "d2", audience: "person" }]);
  expect([nextDeadline(passed), answered(passed)]).toEqual([1e6, []]);
});

test("the model is not asked during a pause", () => {
  expect(decideReferral(given(checkpoint, command("pause")), 500)).toEqual([]);
});

test.each([
  ["approval", "person"],
  ["in_doubt", "person"],
  ["question", "person"],
  ["question", "agent"],
  ["repeat", "agent"],
  ["checkpoint", "person"],
])("a model is never asked about, and never answers, %s for the %s", (kind, audience) => {
  const state = given(opened("d1", kind, [], { audience }));
  expect([decideReferral(state, 500), answered(state)]).toEqual([[], []]);
});

test("an answer counts only if the model was asked, and the run is as the model saw it", () => {
  const after = (state) => answered(state).reduce(evolve, state);
  expect(after(given(checkpoint, referral)).approvedLayer).toBe(1);
  expect(answered(given(checkpoint))).toEqual([]);
  const steered = after(given(checkpoint, referral, command("update_state")));
  expect([steered.approvedLayer, viewOf(steered).pending[0].audience]).toEqual([undefined, "person"]);
});
