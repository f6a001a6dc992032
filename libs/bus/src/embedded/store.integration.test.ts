import { cpSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { tempFolder, until } from "@reprise/testing";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { openEmbeddedBus } from "../index.ts";
import { DUPLICATE_WINDOW_MS } from "../port/limits.ts";
import { Store } from "./store.ts";

const subject = { topic: "run.journal", tenant: "a", key: "r" };
const quiet = { warn() {} };
let folder, file;

beforeEach(() => {
  folder = tempFolder();
  file = join(folder.path, "0", "log.sqlite");
});
afterEach(() => {
  vi.useRealTimers();
  folder.remove();
});

function closing(opened) {
  onTestFinished(() => opened.close());
  return opened;
}

/** The files as a killed process would leave them. */
function crash(generation) {
  cpSync(join(folder.path, `${generation}`), join(folder.path, `${generation + 1}`), { recursive: true });
  return closing(openEmbeddedBus(join(folder.path, `${generation + 1}`, "log.sqlite")));
}

test("the log syncs every commit, and only its owner can read it", () => {
  const store = closing(new Store(file, quiet));
  expect({ ...store.get("PRAGMA journal_mode"), ...store.get("PRAGMA synchronous") }).toEqual({
    journal_mode: "wal",
    synchronous: 2,
  });
  expect([file, `${file}-wal`].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
});

test("writes of one turn share a commit, and nothing can be read before it", async () => {
  const { streams } = closing(openEmbeddedBus(file));
  const appends = ["1", "2", "3"].map((payload) => streams.append(subject, payload));
  expect(await streams.read(subject)).toEqual([]);
  await appends[0];
  expect(await crash(0).streams.read(subject)).toHaveLength(3);
});

test("an append that may be delayed shares the next commit, or has its own after a moment", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const { streams } = closing(openEmbeddedBus(file));
  const first = streams.append(subject, "1", { mayDelayCommit: true });
  await new Promise(setImmediate);
  expect(await streams.read(subject)).toEqual([]);
  await Promise.all([first, streams.append(subject, "2")]);
  await Promise.all([streams.append(subject, "3", { mayDelayCommit: true }), vi.runOnlyPendingTimersAsync()]);
  expect((await crash(0).streams.read(subject)).map(({ payload }) => payload)).toEqual(["1", "2", "3"]);
});

test("a relay that nobody has taken is stored with the first write that follows it", async () => {
  const { queues, streams } = closing(openEmbeddedBus(file));
  await queues.publish("work.first", "a", "x", { isRelay: true });
  await streams.append(subject, "opened");
  expect(await crash(0).queues.backlog("work.first")).toBe(1);
});

test("a message that kills every process that takes it has its attempts counted", async () => {
  let bus = closing(openEmbeddedBus(file));
  await bus.queues.publish("work.fatal", "a", "x");
  const attempts = [];
  for (let generation = 0; generation < 4; generation++) {
    let next;
    await bus.queues.consume("work.fatal", { concurrency: 1 }, async ({ attempt }) => {
      attempts.push(attempt);
      next = crash(generation);
    });
    bus = await until(() => next);
  }
  // The first delivery does not wait for a commit of its own, so it goes uncounted.
  expect(attempts).toEqual([1, 1, 2, 3]);
});

test("a full disk fails the write and health, loses nothing, and both recover", async () => {
  const store = closing(new Store(file, quiet));
  const put = (key, bytes) =>
    store.write(() => store.run("INSERT INTO records VALUES (NULL, 'a', ?, zeroblob(?))", key, bytes));
  await put("kept", 1);
  store.get("PRAGMA max_page_count = 50");
  await expect(put("too much", 1_000_000)).rejects.toThrow("full");
  expect(store.isWritable).toBe(false);
  await put("small", 1);
  expect(store.isWritable).toBe(true);
  expect(store.all("SELECT key FROM records").map(({ key }) => key)).toEqual(["kept", "small"]);
});

test("wherever a chain of relays is cut by a crash, one of its messages comes again", async () => {
  const stages = ["work.first", "work.second", "work.third"];
  const { queues, streams } = closing(openEmbeddedBus(file));
  const survivors = [];
  const noteSurvivors = async () => {
    const copy = crash(0);
    const backlogs = await Promise.all(stages.map((stage) => copy.queues.backlog(stage)));
    survivors.push(stages.filter((_stage, index) => backlogs[index] > 0));
    await copy.close();
  };
  for (const [index, stage] of stages.entries()) {
    await queues.consume(stage, { concurrency: 1 }, async ({ tenant, payload }) => {
      const next = stages[index + 1];
      if (next) return void (await queues.publish(next, tenant, payload, { isRelay: true }));
      await noteSurvivors();
      await streams.append(subject, payload);
      await noteSurvivors();
    });
  }
  await queues.publish(stages[0], "a", "x");
  await until(() => survivors.length === 2);
  expect(survivors).toEqual([["work.first"], ["work.third"]]);
});

test("a write that rides along outlives a failed commit, so no later one passes it", async () => {
  const store = closing(new Store(file, quiet));
  const put = (key, bytes) => () =>
    store.run("INSERT INTO records VALUES (NULL, 'a', ?, zeroblob(?))", key, bytes);
  store.get("PRAGMA max_page_count = 50");
  store.writeLater(put("earlier", 1));
  await expect(store.write(put("too much", 1_000_000))).rejects.toThrow("full");
  await store.write(put("later", 1));
  expect(store.all("SELECT key FROM records").map(({ key }) => key)).toEqual(["earlier", "later"]);
});

test("an id may be used again after the duplicate window", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const { queues } = closing(openEmbeddedBus(file));
  const publishAfter = (ms) => {
    vi.setSystemTime(Date.now() + ms);
    return queues.publish("work.ids", "a", "x", { dedupeId: "id" });
  };
  expect(await publishAfter(0)).toEqual({ duplicate: false });
  expect(await publishAfter(DUPLICATE_WINDOW_MS - 1)).toEqual({ duplicate: true });
  expect(await publishAfter(1)).toEqual({ duplicate: false });
});

test("a newer log, or a file that is no log, is refused by name", async () => {
  await openEmbeddedBus(file).close();
  const database = new DatabaseSync(file);
  database.exec("PRAGMA user_version = 99");
  database.close();
  expect(() => openEmbeddedBus(file)).toThrow(/log\.sqlite: it has format 99.*Upgrade Reprise/);
  writeFileSync(file, "These are somebody's notes.");
  expect(() => openEmbeddedBus(file)).toThrow(/log\.sqlite: file is not a database/);
});
