import { Journals } from "@reprise/journal";
import { aSubmission, testContext } from "@reprise/testing";
import { afterAll, expect, test, vi } from "vitest";
import { ENDING } from "../fixtures/samples.ts";
import { RunSlots } from "./run-slots.ts";
import { OPENING_MS_MAX } from "./unfinished-runs.ts";

const context = await testContext();
const journals = new Journals(context.bus);
const slots = new RunSlots(context.bus);
afterAll(() => context.close());

const END = ENDING.map((event) => ({ ...event, at: 2 }));

test("a record that is far from its limit is pruned at 256 slots, of all but the runs that may go on", async () => {
  const tenant = "default";
  const take = (run) => slots.take({ tenant, run }, 10_000);
  const listed = async () =>
    JSON.parse((await context.bus.records.get(tenant, "quota.runs")).value).slots.map(([run]) => run);
  const ended = Array.from({ length: 252 }, (_, index) => `ended-${index}`);
  await Promise.all(["abandoned", "unfinished", ...ended].map(take));
  await Promise.all(ended.map((run) => journals.open(aSubmission({ tenant, run }), ...END)));
  await journals.open(aSubmission({ tenant, run: "unfinished" }));

  using _later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + OPENING_MS_MAX);
  await take("opening");
  expect(await listed()).toHaveLength(255);
  await take("newest");
  expect(await listed()).toEqual(["unfinished", "opening", "newest"]);
});

test("every unfinished run is counted, however many came after it, and those that ended are read once", async () => {
  const tenant = "many";
  const open = (run, ...events) => journals.open(aSubmission({ tenant, run }), ...events);
  const oldest = await open("oldest");
  await Promise.all(
    Array.from({ length: 2100 }, (_, index) => open(`r${index}`, ...(index % 100 ? END : []))),
  );
  expect(await slots.inUse(tenant)).toBe(22);

  await journals.append(oldest, END);
  using last = vi.spyOn(context.bus.streams, "last");
  expect(await slots.inUse(tenant)).toBe(21);
  expect(last.mock.calls.length).toBeLessThan(200);
});
