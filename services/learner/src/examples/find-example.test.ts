import { expect, test } from "vitest";
import { extractFromRun } from "../episodes/extraction.ts";
import { tool, traceOf } from "../fixtures/samples.ts";
import { generalize } from "../programs/generalize.ts";
import { TenantView } from "../projection/tenant-view.ts";
import { digest } from "../text/digest.ts";
import { topicOf } from "../text/topic.ts";
import { findExample } from "./find-example.ts";

const TOOLS = [tool("db:run", "Run a query", { effect: "write" }), tool("db:log", "Show the log")];
const SAME_MEANING = Float32Array.of(1);

function viewAfter(intent, input) {
  const view = new TenantView("t", "");
  view.setControl([{ name: "db", tools: TOOLS }], []);
  const code = `return mcp.db.run(${JSON.stringify(input)});`;
  const trace = traceOf({ intent, code, calls: ["db:run"] });
  view.add({ ...extractFromRun(trace, generalize(code, {})).episode, position: 1 });
  return view;
}

/** The model finds all intents alike, as it does opposites. */
function exampleAfter(earlier, input, intent) {
  const view = viewAfter(earlier, input);
  view.addVector("intent", digest(topicOf(earlier)), SAME_MEANING);
  const search = { view, intent, topic: { intent: topicOf(intent), vector: SAME_MEANING }, threshold: 0.6 };
  return findExample(search, { tools: [{ id: "db:run" }], capabilities: [] }).example;
}

test.each([
  ["Delete the open orders", "List the open orders", false],
  ["Mark the open orders as paid", "How many orders are open?", false],
  ["List the open orders", "Remove the open orders", false],
  ["Find the open orders and approve", "Find the open orders", false],
  ["Unstage all changes", "Stage all changes", false],
  ["Move a.txt to b.txt", "Copy a.txt to b.txt", false],
  ["Delete the open orders", "Please remove the paid orders", true],
  ["Save the open orders to a file", "Count the paid orders into out.txt", true],
  ["Number of open orders", "How many orders are paid?", true],
])("is a write for %j shown for %j? %s", (earlier, intent, isShown) => {
  expect(exampleAfter(earlier, { name: "quill" }, intent) !== undefined).toBe(isShown);
});

test("a write has nothing to fill in only for the very same request", () => {
  const argsFor = (input, intent) => exampleAfter("Pull /srv/shop", input, intent)?.args;
  expect(argsFor({ path: "/srv/shop" }, "pull /srv/shop.")).toEqual([]);
  expect(argsFor({ path: "/srv/shop" }, "Never pull /srv/shop")).toEqual([{ name: "path", type: "string" }]);
  expect(argsFor({}, "Push /srv/shop")).toBeUndefined();
});

test("a run does not draw its tools into other jobs in the same place", () => {
  const { ranker } = viewAfter("Tidy /srv/shop/repo", {});
  expect([...ranker.score({ intent: "Show the log of /srv/shop/repo" })]).toEqual([expect.any(Number), 0]);
});
