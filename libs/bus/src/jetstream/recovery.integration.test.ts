import { once } from "node:events";
import { connect as connectSocket, createServer } from "node:net";
import { startNats, until } from "@reprise/testing";
import { connect } from "nats";
import { test as base, expect } from "vitest";
import { largeText } from "../contract/describe-contract.ts";
import { connectJetStream } from "../index.ts";

const subject = { topic: "run.journal", tenant: "a", key: "r" };

/** Each test has a server of its own, so that their waits for leases and time-outs overlap. */
const test = base.extend({
  async nats({ onTestFinished }, use) {
    const nats = await startNats();
    onTestFinished(nats.stop);
    await use(nats);
  },
  open: ({ nats, onTestFinished }, use) =>
    use(async (options = {}) => {
      const bus = await connectJetStream({
        url: nats.url,
        leaseMs: 1_000,
        logger: { warn() {} },
        ...options,
      });
      onTestFinished(() => bus.close());
      return bus;
    }),
  async manager({ nats, onTestFinished }, use) {
    const client = await connect({ servers: nats.url });
    onTestFinished(() => client.close());
    await use(await client.jetstreamManager());
  },
  link: ({ nats, onTestFinished }, use) => lossyLink(nats.port, onTestFinished).then(use),
}).concurrent;

/** A way to the server that can lose the next thing from it that holds some text. */
async function lossyLink(port, onTestFinished) {
  const link = { lose: undefined, lost: 0 };
  const server = createServer((client) => {
    const upstream = connectSocket(port, "127.0.0.1");
    client.setNoDelay().pipe(upstream.setNoDelay());
    upstream.on("data", (chunk) => {
      if (!link.lose || !chunk.includes(link.lose)) return client.write(chunk);
      link.lose = undefined;
      return link.lost++;
    });
    for (const socket of [client, upstream]) {
      socket.on("error", () => {}).on("close", () => [client, upstream].forEach((end) => end.destroy()));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return Object.assign(link, { url: `nats://127.0.0.1:${server.address().port}` });
}

test("a consumer that the server has dropped is made again, and no message is lost with it", async ({
  open,
  manager,
}) => {
  const [bus, seen, { promise, resolve }] = [await open(), [], Promise.withResolvers()];
  await bus.queues.consume("work.gone", { concurrency: 1 }, ({ payload }) => (seen.push(payload), promise));
  for (const payload of ["1", "2"]) await bus.queues.publish("work.gone", "a", payload);
  await until(() => seen.length === 1);
  await manager.consumers.delete("REPRISE_WORK_WORK_GONE", "a");
  resolve();
  await until(() => seen.includes("2"));
});

test("consumers, followers, responders and writers all go on after the server is killed", async ({
  nats,
  open,
}) => {
  const [writer, reader] = await Promise.all([open(), open()]);
  const [handled, followed, written] = [new Set(), [], []];
  await reader.queues.consume(
    "work.live",
    { concurrency: 4 },
    async ({ payload }) => void handled.add(payload),
  );
  await reader.signals.respond("q.ping", async () => "pong");
  reader.streams.follow(subject, 0, (message) => followed.push(message));
  const write = async () => {
    const payload = String(written.length);
    const { kind, sequence } = await writer.streams.append(subject, payload, {
      after: written.at(-1)?.sequence ?? 0,
    });
    expect(kind).toBe("appended");
    written.push({ sequence, payload });
    await writer.queues.publish("work.live", "a", payload);
  };

  for (let round = 0; round < 3; round++) {
    for (let count = 0; count < 10; count++) await write();
    await until(() => handled.size === written.length);
    await nats.kill();
    await until(() => !writer.isHealthy() && !reader.isHealthy());
    await Promise.all([write(), nats.restart()]);
  }
  await until(() => handled.size === written.length && followed.length === written.length);
  expect(followed).toEqual(written);
  expect(await writer.signals.request("q.ping", "a", "", { timeoutMs: 30_000 })).toBe("pong");
});

test("while the server stays away, operations are refused as unavailable and stopping does not hang", async ({
  nats,
  open,
}) => {
  const bus = await open({ retryForMs: 100 });
  const stop = await bus.queues.consume("work.away", { concurrency: 1 }, async () => {});
  await bus.queues.publish("work.away", "a", "x");
  await nats.kill();
  await until(() => !bus.isHealthy());
  await expect(bus.streams.append(subject, "x")).rejects.toMatchObject({ code: "unavailable" });
  await expect(bus.signals.request("q.any", "a", "", { timeoutMs: 9 })).rejects.toThrow("Nothing serves");
  await stop();
});

test("a write whose acknowledgement is lost is stored once, and is neither a conflict nor a duplicate", async ({
  open,
  link,
}) => {
  const bus = await open({ url: link.url });
  await bus.queues.publish("work.lossy", "a", "creates the stream");

  link.lose = '"seq"';
  expect(await bus.streams.append(subject, "once", { after: 0 })).toEqual({ kind: "appended", sequence: 1 });
  link.lose = '"seq"';
  expect(await bus.queues.publish("work.lossy", "a", "x", { dedupeId: "id" })).toEqual({ duplicate: false });
  expect(link.lost).toBe(2);
  expect(await bus.streams.read(subject)).toHaveLength(1);
});

test("that holds when the server no longer knows the write's id", async ({ open, manager, link }) => {
  const bus = await open({ url: link.url });
  await manager.streams.update("REPRISE_JOURNAL", { duplicate_window: 100_000_000 });
  link.lose = '"seq"';
  expect(await bus.streams.append(subject, "once", { after: 0 })).toEqual({ kind: "appended", sequence: 1 });
  expect(link.lost).toBe(1);
});

test("a follower fills the gap that a lost announcement leaves", async ({ open, link }) => {
  const [writer, reader, seen] = [await open(), await open({ url: link.url }), []];
  await writer.streams.append(subject, "first");
  reader.streams.follow(subject, 0, ({ payload }) => seen.push(payload));
  await until(() => seen.length === 1);
  link.lose = "unheard";
  await writer.streams.append(subject, "unheard");
  await until(() => link.lost === 1);
  await writer.streams.append(subject, "third");
  await until(() => seen.length === 3);
  expect(seen).toEqual(["first", "unheard", "third"]);
});

test("a dead replica's message goes to another when its lease ends", async ({ open }) => {
  const [dying, next, seen] = [await open(), await open(), []];
  await dying.queues.consume(
    "work.lease",
    { concurrency: 1 },
    (delivery) => new Promise(() => seen.push(delivery)),
  );
  await next.queues.publish("work.lease", "a", "x");
  await until(() => seen.length === 1);
  await dying.close();
  await next.queues.consume("work.lease", { concurrency: 1 }, async (delivery) => void seen.push(delivery));
  await until(() => seen.length === 2);
  expect(seen[1]).toEqual({ ...seen[0], attempt: 2 });
});

test("nothing is left of handled hand-offs, answered requests and purged subjects", async ({
  open,
  manager,
}) => {
  const [bus, text, { streams }] = [await open(), largeText(1_200_000), manager];
  const held = async () => (await streams.list().next()).reduce((sum, { state }) => sum + state.messages, 0);
  for (const payload of [text, text]) await bus.queues.publish("work.big", "a", payload, { dedupeId: "id" });
  for (const after of [undefined, undefined, 0]) await bus.streams.append(subject, text, { after });
  // Three messages, and three chunks each for the hand-off and for the subject, which stores its value once.
  expect(await held()).toBe(9);

  await bus.queues.consume("work.big", { concurrency: 1 }, async () => {});
  await bus.signals.respond("q.echo", async (payload) => payload);
  await bus.signals.request("q.echo", "a", text, { timeoutMs: 60_000 });
  await bus.streams.purge(subject);
  await until(async () => (await held()) === 0);
});

test("a large value that has lost a chunk is an error, never a shorter value", async ({ open, manager }) => {
  const bus = await open();
  await bus.streams.append(subject, largeText(1_200_000));
  await manager.streams.deleteMessage("REPRISE_BLOBS", 2);
  await expect(bus.streams.read(subject)).rejects.toThrow("missing or damaged");
});

test("replicas can start together on an empty server", async ({ open }) => {
  const seen = [];
  const starting = Array.from({ length: 6 }, async (_, index) => {
    const bus = await open();
    await bus.queues.consume(
      "work.start",
      { concurrency: 2 },
      async ({ payload }) => void seen.push(payload),
    );
    await bus.queues.publish("work.start", "a", String(index));
  });
  await Promise.all(starting);
  await until(() => new Set(seen).size === 6);
});

test("a stream of another format is refused, and so are more copies than there are servers", async ({
  open,
  manager,
}) => {
  await expect(open({ replicas: 3 })).rejects.toThrow(
    /need nats-server 2.11|set up the stream.*non-clustered/,
  );
  await open();
  await manager.streams.update("REPRISE_DUE", { description: "Reprise event log, format 2" });
  await expect(open()).rejects.toThrow(/REPRISE_DUE.*format 2.*Upgrade Reprise/);
});
