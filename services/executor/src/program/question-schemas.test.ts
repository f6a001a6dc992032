import { expect, it } from "vitest";
import { refusalsOfQuestions } from "./question-schemas.ts";

const refused = async (runtime, ...schemas) => {
  const requests = schemas.map((schema, at) => ({ kind: "question", id: `q${at}`, question: { schema } }));
  const events = await refusalsOfQuestions({ runtime, submission: { tenant: "default" } }, requests);
  return events.map(({ call }) => call);
};

it("refuses only faulty schemas, and none in a run of the first runtime", async () => {
  const schemas = [undefined, { type: "text" }, { format: "date" }, { pattern: "(" }];
  expect(await refused(2, ...schemas)).toEqual(["q1", "q3"]);
  expect(await refused(1, ...schemas)).toEqual([]);
});

it("lets others run while it checks many", async () => {
  let hasRun = false;
  setImmediate(() => (hasRun = true));
  await refused(2, ...Array.from({ length: 60 }, () => ({ format: "date" })));
  expect(hasRun).toBe(true);
});
