import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { tempFolder } from "@reprise/testing";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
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
