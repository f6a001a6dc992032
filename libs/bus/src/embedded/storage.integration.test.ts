import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { tempFolder } from "@reprise/testing";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { wholeEmbeddedLog } from "../copy/embedded.ts";
import { openEmbeddedBus } from "./embedded-bus.ts";

vi.mock("node:timers/promises", { spy: true });

function open() {
  const folder = tempFolder();
  const file = join(folder.path, "log.sqlite");
  const bus = openEmbeddedBus(file);
  onTestFinished(() => bus.close().then(folder.remove));
  return { file, bus };
}

test("no fragment of a removed message is in the files after a scrub, however its page was rearranged", async () => {
  const { file, bus } = open();
  const message = fc.record({ key: fc.uuid(), lines: fc.integer({ min: 1, max: 30 }) });
  const messages = fc.sample(message, { seed: 8, numRuns: 5000, unbiased: true });
  // A topic that is not compressed, so that its fragments can be recognised.
  const subjectOf = (key) => ({ topic: "run.index", tenant: "a", key }) as const;
  await Promise.all(
    messages.map(({ key, lines }) => bus.streams.append(subjectOf(key), `<${key}>`.repeat(lines))),
  );

  const keys = messages.map(({ key }) => key).sort();
  await Promise.all(keys.slice(1000).map((key) => bus.streams.purge(subjectOf(key))));
  await bus.storage.scrub();
  const bytes = readFileSync(file, "latin1") + readFileSync(`${file}-wal`, "latin1");
  const found = new Set(bytes.matchAll(/<([0-9a-f-]{36})>/g).map(([, key]) => key));
  expect([...found].sort()).toEqual(keys.slice(0, 1000));
});

test("a scrub rewrites nothing while another process reads the log, and succeeds after it", async () => {
  const { file, bus } = open();
  const subject = { topic: "run.journal", tenant: "a", key: "run" } as const;
  await bus.streams.append(subject, "purged text");
  const reader = new DatabaseSync(file, { readOnly: true });
  reader.exec("BEGIN; SELECT * FROM messages");
  await bus.streams.purge(subject);
  const { size } = statSync(`${file}-wal`);
  await expect(bus.storage.scrub()).rejects.toThrow("Another process is reading");
  expect(statSync(`${file}-wal`).size).toBe(size);

  reader.close();
  await bus.storage.scrub();
  expect(readFileSync(file, "latin1") + readFileSync(`${file}-wal`, "latin1")).not.toContain("purged text");
});

test("a scrub rests four times as long as the last one took, and all who ask meanwhile share it", async () => {
  const { bus } = open();
  let now = 1000;
  using _clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  const rests = [];
  onTestFinished(() => void vi.mocked(sleep).mockReset());
  vi.mocked(sleep).mockImplementation(async (ms) => {
    rests.push(ms);
    now += ms;
    // Once the scrub has begun, and before its commit.
    setImmediate(() => (now += 10));
  });
  await bus.storage.scrub();
  now += 15;
  await Promise.all([bus.storage.scrub(), bus.storage.scrub()]);
  now += 500;
  await bus.storage.scrub();
  expect(rests).toEqual([0, 25, 0]);
});

const LARGE = `x${"😀 large ".repeat(300_000)}`;
const JOURNAL = { topic: "run.journal", tenant: "a", key: "run" } as const;

function countChunks(file: string): unknown {
  using database = new DatabaseSync(file, { readOnly: true });
  return database.prepare("SELECT count(*) AS count FROM chunks").get()["count"];
}

test("large payloads are counted and copied whole, and no chunk outlives its row", async () => {
  const { file, bus } = open();
  await bus.streams.append(JOURNAL, LARGE);
  expect(await bus.streams.append(JOURNAL, LARGE, { after: 0 })).toEqual({ kind: "conflict" });
  expect(countChunks(file)).toBe(3);
  expect((await bus.storage.bytes("a")).journals).toBe(Buffer.byteLength(LARGE));
  await bus.queues.publish("work", "a", LARGE);
  const copied = await Array.fromAsync(wholeEmbeddedLog(file).read(["work"]));
  expect(copied.map(({ payload }) => payload === LARGE)).toEqual([true, true]);

  const [read] = await Promise.all([bus.streams.read(JOURNAL), bus.streams.purge(JOURNAL)]);
  expect(read.every(({ payload }) => payload === LARGE)).toBe(true);
  expect(countChunks(file)).toBe(3);
  await bus.queues.consume("work", { concurrency: 1 }, async () => {});
  await expect.poll(() => countChunks(file), { timeout: 20_000 }).toBe(0);
});

test("the chunks of a write that was cut short go at the next start", async () => {
  const { file, bus } = open();
  const appending = bus.streams.append(JOURNAL, LARGE);
  while (countChunks(file) === 0) await new Promise(setImmediate);
  await Promise.allSettled([bus.close(), appending]);
  const reopened = openEmbeddedBus(file);
  onTestFinished(() => reopened.close());
  expect(await reopened.streams.read(JOURNAL)).toEqual([]);
  await expect.poll(() => countChunks(file), { timeout: 20_000 }).toBe(0);
});

test("a large append is whole although its first commit also deletes a large hand-off", async () => {
  const { file, bus } = open();
  // Of one chunk, so that its removal is over while the append still goes on.
  await bus.queues.publish("work", "a", "x".repeat(600_000));
  const handled = Promise.withResolvers<void>();
  await bus.queues.consume("work", { concurrency: 1 }, async () => handled.resolve());
  await handled.promise;
  await new Promise(setImmediate);
  await bus.streams.append(JOURNAL, LARGE);
  expect(countChunks(file)).toBe(3);
  expect((await bus.streams.last(JOURNAL)).payload === LARGE).toBe(true);
});

test.each([
  ["a chunk", "DELETE FROM chunks WHERE id = 2"],
  ["everything", "DELETE FROM chunks; DELETE FROM large_payloads"],
])("a large value that has lost %s is an error, never a shorter value", async (_name, damage) => {
  const { file, bus } = open();
  await bus.streams.append(JOURNAL, LARGE);
  using database = new DatabaseSync(file);
  database.exec(damage);
  await expect(bus.streams.read(JOURNAL)).rejects.toThrow("missing or damaged");
  await expect(Array.fromAsync(wholeEmbeddedLog(file).read([]))).rejects.toThrow("missing or damaged");
});
