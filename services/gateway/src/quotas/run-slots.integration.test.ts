import { Journals } from "@reprise/journal";
import { aSubmission, testContext } from "@reprise/testing";
import { afterAll, expect, test, vi } from "vitest";
import { ENDING } from "../fixtures/samples.ts";
import { OPENING_MS_MAX, RunSlots } from "./run-slots.ts";

const context = await testContext();
const journals = new Journals(context.bus);
const slots = new RunSlots(context.bus, journals);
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
