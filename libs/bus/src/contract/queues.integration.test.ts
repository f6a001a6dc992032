import { setTimeout as sleep } from "node:timers/promises";
import { until } from "@reprise/testing";
import { test as base, expect } from "vitest";
import { describeContract, largeText, TEST_LEASE_MS } from "./describe-contract.ts";

let topics = 0;

const numbers = (count) => Array.from({ length: count }, (_, index) => String(index));
const payloads = (deliveries) => deliveries.map((delivery) => delivery.payload);

/** Records each delivery. With `isGated`, a handler runs until the test calls its `finish`. */
async function consumeFrom(
  { topic, onTestFinished },
  bus,
  { concurrency = 1, isGated = false, work = () => {} } = {},
) {
  const seen = [];
  const stop = await bus.queues.consume(topic, { concurrency }, async (delivery) => {
    const { promise, resolve } = Promise.withResolvers();
    seen.push({ ...delivery, finish: resolve });
    await (isGated ? promise : work(delivery));
  });
  onTestFinished(async () => {
    const stopped = stop();
    for (const { finish } of seen) finish();
    await stopped;
  });
  return { seen, stop, count: (count) => until(() => seen.length >= count) };
}

describeContract("queues", (log) => {
  // Each test has a topic of its own, so that their waits for leases and retries overlap.
  const sequential = base.extend({
    topic: ({ task: _task }, use) => use(`work.t${++topics}`),
    publish: ({ topic }, use) =>
      use((tenant, all) => Promise.all(all.map((one) => log.bus.queues.publish(topic, tenant, one)))),
    consume: ({ topic, onTestFinished }, use) =>
      use((bus, options) => consumeFrom({ topic, onTestFinished }, bus, options)),
  });
  const test = sequential.concurrent;

  test("a message that is handled here takes a slot, and is never stored", async ({
    topic,
    publish,
    consume,
  }) => {
    const here = (payload) => log.bus.queues.handleHere(topic, { id: "lease", tenant: "a", payload });
    expect(here("no consumer")).toBeUndefined();
    const { seen, count } = await consume(log.bus, { isGated: true });
    const handled = here("first");
    expect(here("no slot")).toBeUndefined();
    expect(await log.other.queues.backlog(topic)).toBe(0);
    await publish("a", ["stored"]);
    expect(seen).toMatchObject([{ id: "lease", payload: "first", attempt: 1 }]);
    seen[0].finish();
    await handled;
    await count(2);
    expect(payloads(seen)).toEqual(["first", "stored"]);
  });

  test("a brief relay comes again if it fails, and is handled once if it is slow", async ({
    topic,
    consume,
  }) => {
    const slow = Promise.withResolvers();
    let failures = 0;
    const work = ({ payload }) => {
      if (payload === "fails" && failures++ === 0) throw new Error("Not now.");
      return payload === "slow" ? slow.promise : undefined;
    };
    const { seen, count } = await consume(log.bus, { concurrency: 3, work });
    const relay = (payload) => log.bus.queues.publish(topic, "a", payload, { isRelay: true, isBrief: true });
    await relay("slow");
    await until(async () => (await log.other.queues.backlog(topic)) === 1);
    await relay("fails");
    await count(3);
    slow.resolve();
    await until(async () => (await log.other.queues.backlog(topic)) === 0);
    expect(payloads(seen)).toEqual(["slow", "fails", "fails"]);
  });

  test("the backlog counts every tenant's messages until they are acknowledged", async ({
    topic,
    publish,
    consume,
  }) => {
    const backlog = () => log.other.queues.backlog(topic);
    expect(await backlog()).toBe(0);
    await Promise.all([publish("a", numbers(2)), publish("b", numbers(1))]);
    const { seen, count } = await consume(log.bus, { concurrency: 3, isGated: true });
    await count(3);
    expect(await backlog()).toBe(3);
    seen[0].finish();
    await until(async () => (await backlog()) === 2);
  });

  test("a tenant's messages arrive in order, whether published before the consumer or after", async ({
    publish,
    consume,
  }) => {
    await publish("a.b", numbers(20).slice(0, 10));
    const { seen, count } = await consume(log.other);
    await publish("a.b", numbers(20).slice(10));
    await count(20);
    expect(seen).toMatchObject(numbers(20).map((payload) => ({ payload, tenant: "a.b", attempt: 1 })));
    expect(new Set(seen.map(({ id }) => id)).size).toBe(20);
  });

  test("a repeated id is dropped even after the first was handled, but not for another tenant", async ({
    topic,
    publish,
    consume,
  }) => {
    const { seen, count } = await consume(log.other);
    const send = (tenant, payload) => log.bus.queues.publish(topic, tenant, payload, { dedupeId: "id" });
    expect(await send("a", "first")).toEqual({ duplicate: false });
    await count(1);
    expect(await send("a", "second")).toEqual({ duplicate: true });
    expect(await send("b", "other")).toEqual({ duplicate: false });
    await publish("a", ["last"]);
    await count(3);
    expect(payloads(seen).sort()).toEqual(["first", "last", "other"]);
  });

  test("a rejected message comes again under the same id, and others pass it", async ({
    publish,
    consume,
  }) => {
    const work = ({ payload, attempt }) =>
      payload === "bad" && attempt < 4 && Promise.reject(new Error("no"));
    await publish("a", ["bad", "good"]);
    const { seen, count } = await consume(log.other, { work });
    await count(5);
    const bad = seen.filter(({ payload }) => payload === "bad");
    expect(bad).toMatchObject([1, 2, 3, 4].map((attempt) => ({ id: seen[0].id, attempt })));
    expect(seen.at(-1).payload).toBe("bad");
  });

  test("competing consumers share the work, each within its concurrency", async ({ publish, consume }) => {
    const both = [
      await consume(log.bus, { concurrency: 2, isGated: true }),
      await consume(log.other, { concurrency: 3, isGated: true }),
    ];
    const all = () => both.flatMap(({ seen }) => seen);
    await publish("a", numbers(30));
    await until(() => all().length >= 5);
    expect(both.map(({ seen }) => seen.length)).toEqual([2, 3]);
    await until(() => all().map(({ finish }) => finish()).length >= 30);
    expect(payloads(all()).sort()).toEqual(numbers(30).sort());
  });

  test("a message does not wait for a full consumer while another has room", async ({ publish, consume }) => {
    const full = await consume(log.bus, { isGated: true });
    // It comes to know both tenants, and so asks for the work of both.
    for (const [index, tenant] of ["a", "b"].entries()) {
      await publish(tenant, ["hello"]);
      await full.count(index + 1);
      full.seen[index].finish();
    }
    await Promise.all([publish("a", ["a"]), publish("b", ["b"])]);
    await full.count(3);
    const idle = await consume(log.other);
    await idle.count(1);
    expect(payloads([...full.seen, ...idle.seen]).sort()).toEqual(["a", "b", "hello", "hello"]);
  });

  test("a slow handler keeps its message, and stopping waits for it", async ({ publish, consume }) => {
    const slow = await consume(log.bus, { isGated: true });
    await publish("a", ["slow"]);
    await slow.count(1);
    const rival = await consume(log.other);
    let isStopped = false;
    const stopped = slow.stop().then(() => (isStopped = true));
    if (log.bus.kind === "jetstream") await sleep(1.5 * TEST_LEASE_MS);
    await publish("a", ["next"]);
    await rival.count(1);
    expect([isStopped, payloads(rival.seen)]).toEqual([false, ["next"]]);
    slow.seen[0].finish();
    await stopped;
  });

  test("a large message arrives whole, on a second attempt too", async ({ publish, consume }) => {
    const text = largeText(2_000_000);
    const work = ({ attempt }) => attempt === 1 && Promise.reject(new Error("no"));
    const { seen, count } = await consume(log.other, { work });
    await publish("a", [text]);
    await count(2);
    expect(seen.map(({ payload }) => payload === text)).toEqual([true, true]);
  });

  sequential("no tenant waits behind another's backlog", async ({ publish, consume }) => {
    await publish("flood", numbers(200));
    await publish("quiet", numbers(5));
    const { seen, count } = await consume(log.other, { work: () => sleep(2) });
    await count(205);
    expect(seen.findLastIndex(({ tenant }) => tenant === "quiet")).toBeLessThan(50);
  });

  sequential(
    "after a restart, what was not acknowledged comes again and what was does not",
    async ({ publish, consume }) => {
      await publish("a", ["done", "interrupted", "untouched"]);
      const before = await consume(log.bus, { isGated: true });
      await before.count(1);
      before.seen[0].finish();
      await before.count(2);
      await log.restart();
      const after = await consume(log.bus);
      await until(() =>
        ["interrupted", "untouched"].every((payload) => payloads(after.seen).includes(payload)),
      );
      expect(after.seen.find(({ payload }) => payload === "interrupted").id).toBe(before.seen[1].id);
      // A server that is killed may forget its latest acknowledgements.
      if (log.bus.kind === "embedded") expect(after.seen.map(({ attempt }) => attempt)).toEqual([2, 1]);
    },
  );
});
