import { handOffs } from "@reprise/contracts";
import { isLocked, tryLock } from "@reprise/data-folder";
import { until } from "@reprise/testing";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { OFFICE } from "../fixtures/samples.ts";
import { startTestLearner } from "../fixtures/test-learner.ts";
import { History } from "../projection/history.ts";
import { IDLE_MS } from "./idle-timer.ts";

const USERS = OFFICE.find(({ id }) => id === "hr:users");
const run = (intent) => ({
  intent,
  calls: [{ tool: USERS.id, toolDigest: USERS.digest, result: { id: 1 } }],
});

let learner;
beforeAll(async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  learner = await startTestLearner();
});
afterAll(async () => {
  await learner.close();
  vi.useRealTimers();
});

const isDatabaseOpen = () => isLocked(learner.context.dataDir, "database");
const found = async (client, intent, waitMs) => {
  const { tools, notice } = await client.ask("discover", { intent, limit: 5, waitMs });
  return { ids: tools.map(({ id }) => id), notice };
};

/** Gives the database's lock, so that the learner cannot open it again meanwhile. */
async function untilAsleep() {
  // Work that was put off must be done first, or it would open the database again.
  vi.advanceTimersByTime(IDLE_MS);
  await until(() => {
    vi.advanceTimersByTime(IDLE_MS);
    return !isDatabaseOpen();
  });
  return tryLock(learner.context.dataDir, "database");
}

test("an idle database is closed, searches and sweeps do without it, and it opens again with all that it held", async () => {
  const client = await learner.tenant();
  const expire = vi.spyOn(History.prototype, "expire");
  const sweep = async () => {
    const done = expire.mock.settledResults.length;
    await learner.context.messenger.handOff(handOffs.tracesExpired, { tenant: client.tenant, before: 1 });
    await until(() => expire.mock.settledResults[done]?.type === "fulfilled");
  };
  await client.emit(run("zebra"));
  await sweep();
  await client.discover("zebra");
  expect(isDatabaseOpen()).toBe(true);

  const lock = await untilAsleep();
  // Two sweeps that waited for the database would leave no room for a third.
  for (let sweeps = 0; sweeps < 3; sweeps++) await sweep();
  expect((await found(client, "zebra")).ids).toEqual([USERS.id]);
  expect((await client.ask("shapes")).shapes).toMatchObject([{ tool: USERS.id }]);
  lock.release();

  await client.emit(run("giraffe"));
  expect((await client.ask("graph")).nodes).toContainEqual(
    expect.objectContaining({ id: USERS.id, uses: 2 }),
  );
});

test("a search that may not wait goes by the catalogue's words until past runs have been read", async () => {
  const client = await learner.tenant();
  await client.emit(run("zebra"));
  await client.caughtUp();
  let lock;
  await learner.restart(() => void (lock = tryLock(learner.context.dataDir, "database")));
  expect(await found(client, "weather zebra", 50)).toEqual({
    ids: ["sky:forecast"],
    notice: expect.stringContaining("Past runs are still being read"),
  });
  lock.release();
  expect((await found(client, "zebra")).ids).toEqual([USERS.id]);
});
