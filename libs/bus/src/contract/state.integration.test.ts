import fc from "fast-check";
import { expect, test } from "vitest";
import { RECORD_BYTES_MAX } from "../index.ts";
import { describeContract } from "./describe-contract.ts";

describeContract("due times", (log) => {
  const keyOf = ({ tenant, run, epoch }) => `${tenant} ${run} ${epoch}`;
  const byRun = (entries) => entries.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)));
  const clearAll = (entries) => Promise.all(entries.map((entry) => log.bus.dueTimes.clear(entry)));

  test("sweeps agree with a map, whatever is set and cleared between them", async () => {
    const step = fc.record({
      action: fc.constantFrom("set", "set", "clear", "clearIf", "sweep"),
      tenant: fc.constantFrom("a", "b"),
      run: fc.constantFrom("x", "z.z"),
      epoch: fc.constantFrom(0, 1),
      dueAt: fc.integer({ min: 0, max: 4 }),
    });
    const property = fc.asyncProperty(fc.array(step, { minLength: 30 }), async (steps) => {
      const model = new Map();
      for (const { action, ...entry } of steps) {
        const key = keyOf(entry);
        if (action === "set") {
          await log.bus.dueTimes.set(entry);
          model.set(key, entry);
        } else if (action === "sweep") {
          const expected = [...model.values()].filter(({ dueAt }) => dueAt <= entry.dueAt);
          expect(byRun(await log.other.dueTimes.due(entry.dueAt, 100))).toEqual(byRun(expected));
        } else {
          await log.bus.dueTimes.clear(entry, action === "clearIf" ? entry.dueAt : undefined);
          if (action === "clear" || model.get(key)?.dueAt === entry.dueAt) model.delete(key);
        }
      }
      await clearAll([...model.values()]);
    });
    await fc.assert(property, { seed: 11, numRuns: process.env.LONG ? 10 : 4 });
  });

  test("thousands come out earliest first, each once, ties included", async () => {
    const entries = Array.from({ length: 2_400 }, (_, n) => ({
      tenant: "a",
      run: `r${n}`,
      epoch: 1,
      dueAt: 10 + ((n * 7) % 12),
    }));
    for (let from = 0; from < entries.length; from += 200) {
      await Promise.all(entries.slice(from, from + 200).map((entry) => log.bus.dueTimes.set(entry)));
    }
    expect(await log.other.dueTimes.due(9, 100)).toEqual([]);
    const woken = [];
    for (let due; (due = await log.other.dueTimes.due(99, 150)).length > 0; await clearAll(due)) {
      expect(due).toHaveLength(150);
      woken.push(...due);
    }
    expect(woken.map(({ dueAt }) => dueAt)).toEqual(entries.map(({ dueAt }) => dueAt).sort());
    expect(byRun(woken)).toEqual(byRun(entries));
  });

  test("a tenant's backlog hides no other tenant's entry", async () => {
    const backlog = Array.from({ length: 30 }, (_, n) => ({ tenant: "a", run: `r${n}`, epoch: 1, dueAt: n }));
    const later = { tenant: "b.c", run: "r", epoch: 1, dueAt: 50 };
    await Promise.all([...backlog, later].map((entry) => log.bus.dueTimes.set(entry)));
    expect(byRun(await log.other.dueTimes.due(99, 10))).toEqual(byRun([...backlog.slice(0, 10), later]));
    await clearAll([...backlog, later]);
  });

  test("an entry stays due until it is cleared, through a restart and rival clearers", async () => {
    const entry = { tenant: "a", run: "kept", epoch: 1, dueAt: 1_800_000_000_000.5 };
    await log.bus.dueTimes.set(entry);
    await expect(log.bus.dueTimes.set({ ...entry, dueAt: NaN })).rejects.toThrow("finite");
    expect(await log.bus.dueTimes.due(entry.dueAt, 9)).toEqual([entry]);
    await log.restart();
    expect(await log.bus.dueTimes.due(entry.dueAt, 9)).toEqual([entry]);
    await clearAll([entry, entry]);
    expect(await log.bus.dueTimes.due(entry.dueAt, 9)).toEqual([]);
  });
});

describeContract("records", (log) => {
  test("a put with a revision succeeds only on the latest", async () => {
    const rivals = await Promise.all(
      [log.bus, log.other].map(({ records }) => records.put("a", "lock", "held", 0)),
    );
    const [first, ...others] = rivals.filter((revision) => revision !== undefined);
    expect(others).toEqual([]);
    const second = await log.other.records.put("a", "lock", "renewed", first);
    expect(await log.bus.records.put("a", "lock", "stale", first)).toBeUndefined();
    expect(await log.bus.records.get("a", "lock")).toEqual({ value: "renewed", revision: second });
  });

  test("a deleted record can be made anew, and its old revision is never valid again", async () => {
    const { records } = log.bus;
    const old = await records.put("a", "token", "1");
    await records.delete("a", "token");
    await records.delete("a", "token");
    expect(await records.get("a", "token")).toBeUndefined();
    expect(await records.put("a", "token", "2", 0)).toBeGreaterThan(old);
    expect(await records.put("a", "token", "3", old)).toBeUndefined();
  });

  test("a key is any text and belongs to one tenant, through a restart", async () => {
    const keys = ["", "*", "a.b", "\0", "\0x", "\ud800", "\ud801", "k".repeat(5_000)];
    await Promise.all(keys.map((key, index) => log.bus.records.put("a", key, `value\0${index}`)));
    await log.restart();
    for (const [index, key] of keys.entries()) {
      expect(await log.bus.records.get("a", key)).toMatchObject({ value: `value\0${index}` });
      expect(await log.bus.records.get("b", key)).toBeUndefined();
    }
  });

  test("a value may reach the limit but not pass it", async () => {
    const value = "x".repeat(RECORD_BYTES_MAX);
    await log.bus.records.put("a", "big", value);
    await expect(log.bus.records.put("a", "big", `${value}x`)).rejects.toMatchObject({ code: "too_large" });
    expect((await log.other.records.get("a", "big")).value).toHaveLength(RECORD_BYTES_MAX);
  });
});
