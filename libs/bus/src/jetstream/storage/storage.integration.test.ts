import { randomUUID } from "node:crypto";
import { startNats, until } from "@reprise/testing";
import { connect } from "nats";
import { afterAll, expect, test } from "vitest";
import { largeText } from "../../contract/describe-contract.ts";
import { connectJetStream } from "../index.ts";
import { TENANT_GONE } from "../stream/names.ts";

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
