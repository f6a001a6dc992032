import { randomUUID } from "node:crypto";
import { startNats, until } from "@reprise/testing";
import { connect } from "nats";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { largeText } from "../../contract/describe-contract.ts";
import type { Subject } from "../../port/port.ts";
import { connectJetStream } from "../index.ts";
import { TENANT_GONE } from "../stream/names.ts";
import { Stream } from "../stream/stream.ts";

const server = await startNats();
const bus = await connectJetStream({ url: server.url });
const raw = await connect({ servers: server.url });
const manager = await raw.jetstreamManager();
afterAll(async () => {
  await Promise.all([bus.close(), raw.close()]);
  await server.stop();
});

async function chunksOf(tenant: string): Promise<number> {
  const { state } = await manager.streams.info("REPRISE_BLOBS", { subjects_filter: `blob.${tenant}.>` });
  return Object.keys(state.subjects ?? {}).length;
}

test("old chunks without a hand-off are swept up, and no others", async () => {
  await raw.jetstream().publish(`blob.a.${randomUUID()}.digest.0`, "left by a crash");
  await bus.queues.publish("work.waiting", "a", largeText(600_000));
  await bus.streams.append({ topic: "run.journal", tenant: "a", key: "run" }, largeText(600_000));

  await bus.storage.removeOrphans(Date.now() - 60_000);
  expect(await chunksOf("a")).toBe(5);
  await bus.storage.removeOrphans(Date.now() + 1000);
  expect(await chunksOf("a")).toBe(4);
});

test("a removed message takes its chunks with it, and a removed tenant its consumers too", async () => {
  const subject = { topic: "history.large", tenant: "b" } as const;
  await bus.streams.append(subject, `1${largeText(600_000)}`);
  await bus.streams.append(subject, `2${largeText(600_000)}`);
  await bus.streams.remove(subject, { where: (payload) => payload.startsWith("1") });
  expect(await chunksOf("b")).toBe(2);

  const handled: string[] = [];
  const stop = await bus.queues.consume("work.served", { concurrency: 1 }, async ({ payload }) => {
    handled.push(payload);
  });
  await bus.queues.publish("work.served", "b", "before");
  await until(() => handled.length === 1);
  await bus.storage.removeTenant("b");
  expect(await chunksOf("b")).toBe(0);
  expect(await manager.consumers.list("REPRISE_WORK_WORK_SERVED").next()).toEqual([]);

  await bus.queues.publish("work.served", "b", "after");
  await until(() => handled.length === 2);
  await stop();
});

test("a replica that made a removed tenant's consumer again, before it heard, deletes it", async () => {
  const stop = await bus.queues.consume("work.late", { concurrency: 1 }, async () => {});
  const consumers = async () => (await manager.consumers.list("REPRISE_WORK_WORK_LATE").next()).length;
  raw.publish("wake.work.late.c", "");
  await until(consumers);
  raw.publish("wake.work.late.c", TENANT_GONE);
  await until(async () => (await consumers()) === 0);
  await stop();
});

async function chainOf(subject: Subject, payloads: string[]): Promise<void> {
  let after = 0;
  for (const payload of payloads)
    ({ sequence: after } = await bus.streams.append(subject, payload, { after }));
}

/** Server 2.9 has a subject's messages removed one at a time. */
function afterEachRemoval(act: () => Promise<void>): void {
  const remove = Stream.prototype.remove;
  const spy = vi.spyOn(Stream.prototype, "remove").mockImplementation(async function (sequence) {
    await remove.call(this, sequence);
    await act();
  });
  onTestFinished(() => spy.mockRestore());
}

test("a subject that is being purged is never read in part", async () => {
  const subject = { topic: "history.chat", tenant: "d", key: "expiring" } as const;
  await chainOf(subject, ["1", "2", "3"]);
  const seen = [];
  afterEachRemoval(async () => {
    seen.push(...(await bus.streams.read(subject)), ...(await bus.streams.read(subject, { limit: 1 })));
  });
  await bus.streams.purge(subject);
  expect(seen).toEqual([]);
  expect(await chunksOf("d")).toBe(0);
});

test("a purge that was cut short shows nothing, and is finished later, sparing a subject that was begun anew", async () => {
  const [cut, reused] = ["cut", "reused"].map(
    (key) => ({ topic: "history.chat", tenant: "e", key }) as const,
  );
  await chainOf(cut, ["1", largeText(600_000), "3"]);
  await chainOf(reused, ["1", "2"]);
  afterEachRemoval(async () => {
    throw new Error("Killed.");
  });
  for (const subject of [cut, reused, reused]) await bus.streams.purge(subject).catch(() => {});
  vi.restoreAllMocks();
  await chainOf(reused, ["new"]);
  expect((await bus.streams.read(cut)).length).toBe(0);

  await bus.storage.removeOrphans(Date.now() + 1000);
  expect(await bus.streams.last(cut)).toBeUndefined();
  expect(await bus.streams.read(reused)).toMatchObject([{ payload: "new" }]);
  expect(await chunksOf("e")).toBe(0);
});

test("a subject that is begun anew as its purge ends is whole", async () => {
  const subject = { topic: "run.journal", tenant: "f", key: "reused" } as const;
  const anew = `anew${largeText(600_000)}`;
  await chainOf(subject, [largeText(600_000), "2"]);
  let removed = 0;
  afterEachRemoval(async () => {
    if (++removed === 2) await chainOf(subject, [anew]);
  });
  await bus.streams.purge(subject);
  expect((await bus.streams.read(subject)).map(({ payload }) => payload === anew)).toEqual([true]);
  expect(await chunksOf("f")).toBe(2);
});

test("what is appended to a subject during its purge goes with it", async () => {
  const subject = { topic: "history.chat", tenant: "g", key: "continued" } as const;
  await chainOf(subject, ["1", "2"]);
  const { sequence: after } = await bus.streams.last(subject);
  afterEachRemoval(async () => void (await bus.streams.append(subject, "3", { after })));
  await bus.streams.purge(subject);
  expect(await bus.streams.last(subject)).toBeUndefined();
});

test("a final removal also takes the chunks of an append that lost", async () => {
  const subject = { topic: "run.journal", tenant: "h", key: "erased" } as const;
  await chainOf(subject, ["1", "tombstone"]);
  await bus.streams.append(subject, largeText(600_000), { after: 0 });
  await bus.streams.remove(subject, { before: (await bus.streams.last(subject)).sequence, isFinal: true });
  expect(await bus.streams.read(subject)).toMatchObject([{ payload: "tombstone" }]);
  expect(await chunksOf("h")).toBe(0);
});
