import { APPROVER, aSubmission, requested, testContext } from "@reprise/testing";
import { afterAll, expect, test, vi } from "vitest";
import { encodeBatch } from "./batch.ts";
import { eraseJournal, Journals } from "./index.ts";
import { indexRun } from "./run-index.ts";
import { journalSubject } from "./subjects.ts";

const context = await testContext();
const { streams } = context.bus;
const journals = new Journals(context.bus);
afterAll(() => context.close());

const timed = (events) => events.map((event) => ({ ...event, at: 1 }));
const writing = (path) =>
  timed([
    requested("1", { tool: "fs:write_file", args: { path } }),
    { type: "call.sent", call: "1" },
    { type: "call.settled", call: "1", outcome: { kind: "value", value: null } },
    requested("2"),
  ]);
const END = timed([
  { type: "run.concluded", outcome: { status: "completed", result: 1 } },
  { type: "run.ended", counts: {} },
]);

async function ended(tenant, run, path, intent = undefined) {
  const journal = await journals.open(aSubmission({ tenant, run, intent }));
  await journals.append(journal, writing(path));
  await journals.append(journal, END);
}

const list = async (tenant, filter = {}) =>
  (await journals.list(tenant, { limit: 9, isDetailed: true, ...filter })).runs;
const found = async (tenant, search) => (await list(tenant, { search })).map(({ id }) => id);

test("ended runs are counted and found by words in any order, and no journal is read", async () => {
  await ended("a", "first", "src/Cart.ts", `Rename the total ${"x".repeat(300)} everywhere`);
  await ended("a", "second", "https://example.com/b");
  await ended("b", "foreign", "src/Cart.ts");
  using reading = vi.spyOn(journals, "load");
  expect(await list("a")).toMatchObject([{ writes: 1 }, { writes: 1 }]);
  expect(await found("a", "everywhere rename")).toEqual(["first"]);
  expect(await found("a", "cart.ts write_file")).toEqual(["first"]);
  expect(await found("a", "https://example.com sec")).toEqual(["second"]);
  expect(await found("a", "cart.ts example.com")).toEqual([]);
  expect(reading).not.toHaveBeenCalled();
});

test("a run that has not ended is found by its latest calls", async () => {
  const journal = await journals.open(aSubmission({ tenant: "c", run: "open" }));
  expect(await found("c", "a.md")).toEqual([]);
  await journals.append(journal, writing("a.md"));
  expect(await list("c", { search: "a.md" })).toMatchObject([{ status: "running", writes: 1 }]);
});

test("a journal with no summary is read once, and is not found after its erasure", async () => {
  const submission = aSubmission({ tenant: "d", run: "old" });
  const events = [{ type: "run.submitted", at: 0, submission }, ...writing("a.md"), ...END];
  await indexRun(streams, submission);
  await streams.append(
    journalSubject(submission),
    (await encodeBatch({ previous: null, status: "completed", events })).text,
  );
  using reading = vi.spyOn(journals, "load");
  expect(await list("d")).toMatchObject([{ writes: 1 }]);
  expect(await found("d", "a.md")).toEqual(["old"]);
  expect(reading).toHaveBeenCalledTimes(1);
  await eraseJournal(streams, submission, APPROVER);
  expect(await found("d", "a.md")).toEqual([]);
});
