import { until } from "@reprise/testing";
import { expect, test } from "vitest";
import { describeContract, largeText } from "./describe-contract.ts";

describeContract("signals", (log) => {
  const ask = (name, payload, timeoutMs = 60_000) =>
    log.bus.signals.request(name, "a", payload, { timeoutMs });

  test("one responder gets each request, until it stops", async () => {
    const handled = [];
    const handle = async (payload) => (handled.push(payload), `re: ${payload}`);
    const stops = await Promise.all(
      [log.bus, log.other].map(({ signals }) => signals.respond("q.echo", handle)),
    );
    expect(await Promise.all(["1", "2", ""].map((text) => ask("q.echo", text)))).toEqual([
      "re: 1",
      "re: 2",
      "re: ",
    ]);
    for (const stop of stops) await stop();
    expect(handled).toHaveLength(3);
    await expect(ask("q.echo", "4")).rejects.toMatchObject({ reason: "no_responder" });
  });

  test("a late answer is a time-out, and stopping waits for answers under way", async () => {
    const { promise, resolve } = Promise.withResolvers();
    let started = 0;
    const stop = await log.other.signals.respond("q.slow", () => (started++, promise));
    await expect(ask("q.slow", "", 20)).rejects.toMatchObject({ name: "NoReplyError", reason: "timeout" });
    const waiting = ask("q.slow", "");
    await until(() => started === 2);
    const stopped = stop();
    resolve("at last");
    await stopped;
    expect(await waiting).toBe("at last");
  });

  test("a responder's failure reaches the asker", async () => {
    await log.other.signals.respond("q.fail", () => Promise.reject(new Error("two\nlines")));
    await expect(ask("q.fail", "")).rejects.toThrow("two\nlines");
  });

  test("requests and replies may be large", async () => {
    const text = largeText(2_000_000);
    await log.other.signals.respond("q.twice", async (payload) => payload + payload);
    expect((await ask("q.twice", text)) === text + text).toBe(true);
  });

  test("every listener hears each broadcast in order, until it stops", async () => {
    const [first, second, text] = [[], [], largeText(1_200_000)];
    const into = (heard) => (tenant, payload) => heard.push([tenant, payload === text ? "large" : payload]);
    const stopFirst = await log.bus.signals.listen("s.news", into(first));
    await log.other.signals.listen("s.news", into(second));
    log.bus.signals.broadcast("s.news", "a", text);
    log.bus.signals.broadcast("s.other", "a", "unheard");
    log.bus.signals.broadcast("s.news", "b.c", "small");
    await until(() => first.length === 2);
    await stopFirst();
    log.bus.signals.broadcast("s.news", "a", "last");
    await until(() => second.length === 3);
    expect(second).toEqual([
      ["a", "large"],
      ["b.c", "small"],
      ["a", "last"],
    ]);
    expect(first).toEqual(second.slice(0, 2));
  });
});
