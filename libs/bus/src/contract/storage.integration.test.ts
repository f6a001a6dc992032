import { until } from "@reprise/testing";
import { expect, test } from "vitest";
import type { Bus, Subject } from "../port/port.ts";
import { describeContract, largeText } from "./describe-contract.ts";

const LARGE = largeText(700_000);

const subjectsOf = (tenant: string): Subject[] => [
  { topic: "run.journal", tenant, key: "run" },
  { topic: "run.index", tenant },
  { topic: "control.anything", tenant },
  { topic: "history.anything", tenant },
  { topic: "history.keyed", tenant, key: "removed" },
];

async function fill(bus: Bus, tenant: string): Promise<void> {
  for (const subject of subjectsOf(tenant)) await bus.streams.append(subject, subject.key ? LARGE : "small");
  await bus.records.put(tenant, "key", "value");
  await bus.dueTimes.set({ tenant, run: "removed", epoch: 1, dueAt: 1 });
  await bus.queues.publish("work.unserved", tenant, LARGE);
}

async function holdings(bus: Bus, tenant: string): Promise<unknown[]> {
  const messages = await Promise.all(subjectsOf(tenant).map((subject) => bus.streams.read(subject)));
  const due = (await bus.dueTimes.due(2, 100)).filter((entry) => entry.tenant === tenant);
  return [...messages.flat(), ...due, await bus.records.get(tenant, "key")].filter(Boolean);
}

describeContract("storage", (log) => {
  test("removing a tenant takes all that it has on any topic, and nothing of another's", async () => {
    await Promise.all([fill(log.bus, "removed"), fill(log.bus, "removed-not")]);
    await log.other.storage.removeTenant("removed");
    await log.other.storage.removeTenant("removed");

    expect(await holdings(log.bus, "removed")).toEqual([]);
    expect(await holdings(log.bus, "removed-not")).toHaveLength(7);
    await log.bus.storage.removeOrphans(Date.now() + 1000);
    await log.bus.queues.publish("work.unserved", "removed", "made again");
    const delivered: string[] = [];
    const stop = await log.bus.queues.consume("work.unserved", { concurrency: 1 }, async (delivery) => {
      delivered.push(`${delivery.tenant}: ${delivery.payload === LARGE ? "large" : delivery.payload}`);
    });
    await until(() => delivered.length >= 2);
    await stop();
    expect(delivered.sort()).toEqual(["removed-not: large", "removed: made again"]);
  });

  test("chosen messages are removed, and the rest are read and appended to as before", async () => {
    const { streams } = log.bus;
    const subject: Subject = { topic: "history.chosen", tenant: "a" };
    const sequences = [0];
    for (const payload of ["1", `2${LARGE}`, "3", `4${LARGE}`, "5", "6"]) {
      const appended = await streams.append(subject, payload, { after: sequences.at(-1) });
      if (appended.kind !== "conflict") sequences.push(appended.sequence);
    }
    await log.other.streams.remove(subject, { where: (payload) => payload.startsWith("2") });
    await log.other.streams.remove(subject, { after: sequences[4], before: sequences[6] });
    await streams.append(subject, "7", { after: sequences[6] });
    expect((await streams.read(subject)).map(({ payload }) => payload[0]).join("")).toBe("13467");
  });

  test("a subject whose last message is removed keeps the others, and is appended to after them", async () => {
    const { streams } = log.bus;
    const subject: Subject = { topic: "history.shortened", tenant: "a" };
    for (const payload of "123") await streams.append(subject, payload);
    await streams.append({ ...subject, tenant: "b" }, "another's");
    await log.other.streams.remove(subject, { where: (payload) => payload === "3" });

    const [first, last] = await streams.read(subject);
    expect([first?.payload, last?.payload]).toEqual(["1", "2"]);
    expect(await streams.readBackwards(subject, { limit: 5 })).toEqual([last, first]);
    const appendAfter = async (after?: number) => (await streams.append(subject, "4", { after })).kind;
    expect(await appendAfter(first?.sequence)).toBe("conflict");
    expect(await appendAfter(last?.sequence)).toBe("appended");
    expect(await appendAfter(last?.sequence)).toBe("conflict");
    expect((await streams.read(subject)).map(({ payload }) => payload).join("")).toBe("124");
  });

  test("a tenant's bytes follow what is appended and removed", async () => {
    const { streams, storage } = log.bus;
    const large = Buffer.byteLength(LARGE);
    expect(await storage.bytes("measured")).toEqual({ journals: 0, history: 0 });
    await Promise.all([fill(log.other, "measured"), fill(log.other, "measured-not")]);
    expect(await storage.bytes("measured")).toEqual({ journals: large, history: large + 5 });

    const journal: Subject = { topic: "run.journal", tenant: "measured", key: "run" };
    await streams.append(journal, "陈");
    expect((await storage.bytes("measured")).journals).toBe(large + 3);
    await streams.remove(journal, { where: (payload) => payload === LARGE });
    await streams.purge({ topic: "history.keyed", tenant: "measured", key: "removed" });
    expect(await storage.bytes("measured")).toEqual({ journals: 3, history: 5 });

    await streams.append(journal, "in its place");
    await streams.remove(journal, { where: (payload) => payload === "陈" });
    expect((await storage.bytes("measured")).journals).toBe(12);
  });

  test("tenants that find every slot taken borrow from the reserve, and the one that took them does not", async () => {
    const { queues } = log.bus;
    const started: string[] = [];
    const gate = Promise.withResolvers<void>();
    const stop = await queues.consume("work.held", { concurrency: 4, reserve: 3 }, ({ tenant }) => {
      started.push(tenant);
      return gate.promise;
    });
    for (const [tenant, total] of [
      ["flood", 4],
      ["second", 6],
      ["third", 7],
    ] as const) {
      for (let sent = 0; sent < 8; sent++) await queues.publish("work.held", tenant, "x");
      await until(() => started.length >= total);
    }
    expect(started).toEqual(["flood", "flood", "flood", "flood", "second", "second", "third"]);
    gate.resolve();
    await until(() => started.length === 24);
    await stop();
  });
});
