import { until } from "@reprise/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PAYLOAD_BYTES_MAX } from "../index.ts";
import { describeContract, largeText } from "./describe-contract.ts";

let subjects = 0;
const fresh = (tenant = "a") => ({ topic: "run.journal", tenant, key: `run${++subjects}` });
const payloads = (messages) => messages.map((message) => message.payload);

describeContract("streams", (log) => {
  test("reads agree with a list, whatever the range and however it was appended", async () => {
    const step = fc.record({ isChained: fc.boolean(), byOther: fc.boolean(), noise: fc.nat(3) });
    const range = fc.record({ at: fc.nat(), limit: fc.integer({ min: 0, max: 50 }) });
    const steps = fc.array(step, { maxLength: 90, size: "max" });
    const property = fc.asyncProperty(steps, fc.boolean(), fc.array(range, { minLength: 4 }), check);
    await fc.assert(property, { seed: 7, numRuns: process.env.LONG ? 10 : 4 });

    async function check(steps, isAllChained, ranges) {
      const [subject, neighbour] = [fresh(), fresh()];
      const model = [];
      for (const { isChained, byOther, noise } of steps) {
        const { streams } = byOther && !isAllChained ? log.other : log.bus;
        const payload = `message ${model.length}`;
        const after = isChained || isAllChained ? (model.at(-1)?.sequence ?? 0) : undefined;
        const [{ sequence }] = await Promise.all([
          streams.append(subject, payload, { after }),
          ...Array.from({ length: noise }, () => streams.append(neighbour, "noise")),
        ]);
        model.push({ sequence, payload });
      }
      const { streams } = log.other;
      expect(await streams.read(subject)).toEqual(model);
      expect(await streams.last(subject)).toEqual(model.at(-1));
      for (const { at, limit } of ranges) {
        const edge = (model[at % model.length]?.sequence ?? 1) - (at % 2);
        const later = model.filter(({ sequence }) => sequence > edge);
        const earlier = model.filter(({ sequence }) => sequence < edge).reverse();
        expect(await streams.read(subject, { after: edge })).toEqual(later);
        expect(await streams.read(subject, { after: edge, limit })).toEqual(later.slice(0, limit));
        expect(await streams.readBackwards(subject, { before: edge, limit })).toEqual(
          earlier.slice(0, limit),
        );
      }
    }
  });

  test("appends made together keep their order, and read backwards across a long gap", async () => {
    const [subject, neighbour] = [fresh(), fresh()];
    const numbers = Array.from({ length: 200 }, (_, index) => String(index));
    await Promise.all(numbers.map((number) => log.bus.streams.append(subject, number)));
    await Promise.all(numbers.map((number) => log.bus.streams.append(neighbour, number)));
    await log.bus.streams.append(subject, "end");
    expect(payloads(await log.other.streams.read(subject))).toEqual([...numbers, "end"]);
    expect(payloads(await log.other.streams.readBackwards(subject, { limit: 3 }))).toEqual([
      "end",
      "199",
      "198",
    ]);
  });

  test("of rivals that expect the same sequence, exactly one wins", async () => {
    const subject = fresh();
    let after = 0;
    for (let round = 0; round < 5; round++) {
      const rivals = [log.bus, log.other, log.bus, log.other];
      const results = await Promise.all(rivals.map(({ streams }) => streams.append(subject, "x", { after })));
      expect(results.map(({ kind }) => kind).sort()).toEqual([
        "appended",
        "conflict",
        "conflict",
        "conflict",
      ]);
      after = results.find(({ kind }) => kind === "appended").sequence;
    }
    expect(await log.bus.streams.append(subject, "x", { after: after + 1 })).toEqual({ kind: "conflict" });
    expect(await log.bus.streams.read(subject)).toHaveLength(5);
  });

  test("a repeated id is dropped within its subject only, and a conflict does not use it up", async () => {
    const [subject, dedupeId] = [fresh(), "any text\r\n: é"];
    expect(await log.bus.streams.append(subject, "0", { after: 99_999, dedupeId })).toEqual({
      kind: "conflict",
    });
    const { kind, sequence } = await log.bus.streams.append(subject, "1", { after: 0, dedupeId });
    expect(kind).toBe("appended");
    for (const after of [undefined, 0]) {
      expect(await log.other.streams.append(subject, "2", { after, dedupeId })).toEqual({
        kind: "duplicate",
        sequence,
      });
    }
    expect(await log.bus.streams.append({ ...subject, tenant: "b" }, "3", { dedupeId })).toMatchObject({
      kind,
    });
    expect(payloads(await log.bus.streams.read(subject))).toEqual(["1"]);
  });

  test("names and payloads stay text", async () => {
    const names = ["a", "a.b", "*", ">", "a b\r\n", "%2A", "=2A", "陈", "'; --"];
    const texts = ["", "\0nul\0", "\uFEFFmark", "😀\r\n"];
    const subjectsOf = (name) => [
      { topic: "history.names", tenant: name },
      { topic: "history.names", tenant: "a", key: name },
    ];
    for (const subject of names.flatMap(subjectsOf)) {
      await Promise.all(texts.map((text) => log.bus.streams.append(subject, text)));
    }
    for (const subject of names.flatMap(subjectsOf))
      expect(payloads(await log.other.streams.read(subject))).toEqual(texts);
    expect(await log.other.streams.tenants("history.names")).toEqual(names.toSorted());
    expect(await log.other.streams.tenants("history.unused")).toEqual([]);
  });

  test("what is over a limit is refused, and the limit is named", async () => {
    const { streams } = log.bus;
    await expect(streams.append(fresh(), "x".repeat(PAYLOAD_BYTES_MAX + 1))).rejects.toThrow(
      `${PAYLOAD_BYTES_MAX}`,
    );
    await expect(streams.append(fresh(""), "x")).rejects.toThrow("tenant must be text of 1 to 128 bytes");
    await expect(streams.read({ ...fresh(), key: "k".repeat(129) })).rejects.toThrow("key must be");
  });

  test("a large value comes back whole, and purging one subject leaves its twin", async () => {
    const [subject, twin, text] = [fresh(), fresh(), largeText(3_000_000)];
    for (const target of [subject, subject, twin]) await log.bus.streams.append(target, text);
    expect(payloads(await log.other.streams.read(subject)).map((payload) => payload === text)).toEqual([
      true,
      true,
    ]);
    await log.bus.streams.purge(subject);
    expect(await log.other.streams.read(subject)).toEqual([]);
    expect((await log.other.streams.last(twin)).payload === text).toBe(true);
    expect(await log.bus.streams.append(subject, "anew", { after: 0 })).toMatchObject({ kind: "appended" });
    expect(payloads(await log.other.streams.read(subject))).toEqual(["anew"]);
  });

  test("followers that join at any moment get every message once, in order, and never a refused one", async () => {
    const subject = fresh();
    const [written, followers] = [[], []];
    for (let index = 0; index < 40; index++) {
      if (index % 8 === 0) {
        const [seen, from] = [[], Math.floor(index / 2)];
        const stop = log.other.streams.follow(subject, written[from - 1]?.sequence ?? 0, (one) =>
          seen.push(one),
        );
        followers.push({ seen, from, stop });
      }
      const payload = index === 30 ? largeText(600_000) : String(index);
      const { sequence } = await log.bus.streams.append(subject, payload);
      written.push({ sequence, payload });
      await log.bus.streams.append(subject, "refused", { after: 0 });
    }
    for (const { seen, from, stop } of followers) {
      await until(() => seen.length >= written.length - from);
      await stop();
      expect(seen).toEqual(written.slice(from));
    }
  });

  test("a follower that expects new messages still gets those that are stored", async () => {
    const [quiet, busy, seen] = [fresh(), fresh(), { quiet: [], busy: [] }];
    for (const subject of [quiet, busy]) await log.bus.streams.append(subject, "old");
    const stops = Object.entries({ quiet, busy }).map(([name, subject]) =>
      log.other.streams.follow(subject, 0, ({ payload }) => seen[name].push(payload), { expectsNew: true }),
    );
    await log.bus.streams.append(busy, "new");
    await until(() => seen.quiet.length + seen.busy.length >= 3);
    await Promise.all(stops.map((stop) => stop()));
    expect(seen).toEqual({ quiet: ["old"], busy: ["old", "new"] });
  });

  test("a follower that throws harms nobody, and one that stopped hears no more", async () => {
    const [subject, seen, late] = [fresh(), [], []];
    const stopFaulty = log.other.streams.follow(subject, 0, ({ payload }) => {
      seen.push(payload);
      throw new Error("a bug");
    });
    await log.other.streams.follow(subject, 0, ({ payload }) => late.push(payload))();
    for (const payload of ["1", "2"]) await log.bus.streams.append(subject, payload);
    await until(() => seen.length === 2);
    await stopFaulty();
    expect([seen, late]).toEqual([["1", "2"], []]);
    expect(log.warnings).toContain("A subscriber to the event log failed.");
  });

  test("a restart keeps messages, sequences and recent ids", async () => {
    const [subject, closed] = [fresh(), log.bus];
    const { sequence } = await log.bus.streams.append(subject, "kept", { after: 0, dedupeId: "id" });
    await log.restart();
    expect([closed.isHealthy(), log.bus.isHealthy()]).toEqual([false, true]);
    await expect(closed.streams.append(subject, "late")).rejects.toMatchObject({ code: "unavailable" });
    expect(await log.bus.streams.append(subject, "again", { dedupeId: "id" })).toEqual({
      kind: "duplicate",
      sequence,
    });
    expect(await log.bus.streams.append(subject, "next", { after: sequence })).toMatchObject({
      kind: "appended",
    });
    expect(payloads(await log.bus.streams.read(subject))).toEqual(["kept", "next"]);
  });
});
