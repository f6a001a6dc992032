import { once } from "node:events";
import { Controller, Inject, Module } from "@nestjs/common";
import { EventPattern } from "@nestjs/microservices";
import { RefusedError } from "@reprise/contracts";
import { testContext, until } from "@reprise/testing";
import { pino } from "pino";
import { afterEach, beforeEach, expect, test } from "vitest";
import { z } from "zod";
import { OnHandOff, OnQuery, shared, startMicroservice } from "./index.ts";

const job = { topic: "job.queued", version: 2, message: z.object({ tenant: z.string(), job: z.string() }) };
const halve = {
  name: "sums.halve",
  request: z.object({ tenant: z.string(), n: z.number() }),
  reply: z.object({ half: z.number(), dataDir: z.string() }),
};
const SEEN = Symbol("seen");

@Controller()
class Jobs {
  constructor(
    @Inject(shared("dataDir")) private readonly dataDir,
    @Inject(SEEN) private readonly seen,
  ) {}

  @OnHandOff(job, { concurrency: ({ config }) => config.executor.slots })
  async work(message, { attempt, stopping }) {
    this.seen.push(`${message.job} ${attempt}`);
    if (message.job === "flaky" && attempt < 3) throw new Error("not yet");
    if (message.job !== "long") return;
    await once(stopping, "abort");
    this.seen.push("drained");
  }

  @OnQuery(halve)
  async halve({ n }) {
    if (n < 0) throw new Error("a bug");
    if (n % 2) throw new RefusedError("not_found", `${n} has no half.`);
    return { half: n / 2, dataDir: this.dataDir };
  }

  onModuleDestroy() {
    this.seen.push("destroyed");
  }
}

@Module({ controllers: [Jobs] })
class JobsModule {}

let context, service, seen, lines;

beforeEach(async () => {
  seen = [];
  lines = [];
  const logger = pino({ level: "debug" }, { write: (line) => lines.push(JSON.parse(line)) });
  context = await testContext({ logger, config: { executor: { slots: 1 } } });
  service = await startMicroservice(JobsModule, context, { providers: [{ provide: SEEN, useValue: seen }] });
});

afterEach(async () => {
  await service.stop();
  await context.close();
});

const queue = (name) => context.messenger.handOff(job, { tenant: "a", job: name });
const logged = (text) => lines.filter((line) => line.msg.includes(text));

test("a query gives its reply, its refusal or its fault", async () => {
  const ask = (n) => context.messenger.ask(halve, { tenant: "a", n });
  expect(await ask(4)).toEqual({ half: 2, dataDir: context.dataDir });
  await expect(ask(3)).rejects.toMatchObject({ code: "not_found", message: "3 has no half." });
  await expect(ask("4")).rejects.toMatchObject({ code: "invalid_request" });
  await expect(ask(-2)).rejects.toThrow("sums.halve failed: a bug");
  expect(logged("query failed")).toMatchObject([{ tenant: "a", err: { message: "a bug" } }]);
});

test("a handler that rejects is tried again, and blocks nobody", async () => {
  await Promise.all([queue("flaky"), queue("next")]);
  await until(() => seen.length === 4);
  expect(seen).toEqual(["flaky 1", "next 1", "flaky 2", "flaky 3"]);
  expect(logged("will come again").map((line) => line.err.message)).toEqual(["not yet", "not yet"]);
});

test("invalid messages are dropped, and a newer one is kept for a newer replica", async () => {
  const newer = JSON.stringify({ version: 3, message: { shape: "unknown" } });
  const misplaced = JSON.stringify({ version: 2, message: { tenant: "b", job: "x" } });
  for (const payload of ["{", JSON.stringify({ version: 2, message: {} }), misplaced, newer]) {
    await context.bus.queues.publish(job.topic, "a", payload);
  }
  await until(() => logged("newer replica").length > 0);
  await service.stop();

  const left = [];
  await context.bus.queues.consume(
    job.topic,
    { concurrency: 9 },
    async ({ payload }) => void left.push(payload),
  );
  await until(() => left.length > 0);
  expect(left).toEqual([newer]);
  expect(logged("Dropped")).toHaveLength(3);
  expect(seen).toEqual(["destroyed"]);
});

test("stopping takes no more, tells handlers, waits for them and then destroys", async () => {
  await Promise.all([queue("long"), queue("later")]);
  await until(() => seen.length === 1);
  await service.stop();
  expect(seen).toEqual(["long 1", "drained", "destroyed"]);
});

test("Nest logs through pino, and providers can be had", () => {
  expect(logged("successfully started")).toMatchObject([{ level: 20 }]);
  expect(service.get(SEEN)).toBe(seen);
});

test("a service that cannot start rejects instead of ending the process", async () => {
  @Controller()
  class Bare {
    @EventPattern("job.bare")
    work() {}
  }
  @Module({ controllers: [Bare] })
  class BareModule {}

  await expect(startMicroservice(BareModule, context)).rejects.toThrow("needs @OnHandOff");
  await expect(startMicroservice(JobsModule, context)).rejects.toThrow("can't resolve dependencies");
});
