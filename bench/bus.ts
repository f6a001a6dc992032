// The event log's own costs, on both adapters. `npm run bench -- bus [RUNS]` sets the size of the large stream.
import { join } from "node:path";
import { type Bus, connectJetStream, openEmbeddedBus, type Subject } from "@reprise/bus";
import { startNats, tempFolder } from "@reprise/testing";

const LARGE_RUNS = Number(process.argv[2] ?? 8_000);
const BATCHES_PER_RUN = 25;
const WAITING_RUNS = 10_000;
const HOPS = 6;
const AT_ONCE = 200;
const PAYLOAD = "x".repeat(1_000);

type Figures = Record<string, string>;

const journal = (key: string): Subject => ({ topic: "run.journal", tenant: "bench", key });

async function timed(times: number, work: (index: number) => Promise<unknown>): Promise<string> {
  const samples: number[] = [];
  for (let index = 0; index < times; index++) {
    const start = performance.now();
    await work(index);
    samples.push(performance.now() - start);
  }
  samples.sort((a, b) => a - b);
  const at = (share: number): string => (samples[Math.floor(share * times)] ?? NaN).toFixed(2);
  return times === 1 ? at(0) : `${at(0.5)} (p95 ${at(0.95)})`;
}

async function inBatches(count: number, work: (index: number) => Promise<unknown>): Promise<void> {
  for (let from = 0; from < count; from += AT_ONCE) {
    await Promise.all(
      Array.from({ length: Math.min(AT_ONCE, count - from) }, (_, index) => work(from + index)),
    );
  }
}

/** Round by round, so that each run's batches lie scattered over the whole stream. */
async function writeRuns({ streams }: Bus, prefix: string, runs: number): Promise<void> {
  const latest = Array.from({ length: runs }, () => 0);
  for (let round = 0; round < BATCHES_PER_RUN; round++) {
    await inBatches(runs, async (run) => {
      const appended = await streams.append(journal(`${prefix}${run}`), PAYLOAD, { after: latest[run] });
      if (appended.kind !== "appended") throw new Error(`An append was a ${appended.kind}.`);
      latest[run] = appended.sequence;
    });
  }
}

async function measureStreams(bus: Bus): Promise<Figures> {
  const { streams } = bus;
  const read = (prefix: string) => (run: number) => streams.read(journal(`${prefix}${run}`));
  let after = 0;
  const append = async (): Promise<void> => {
    const appended = await streams.append(journal("chain"), PAYLOAD, { after });
    if (appended.kind === "appended") after = appended.sequence;
  };
  const figures: Figures = { "append 1 kB, ms": await timed(500, append) };
  await writeRuns(bus, "small", 100);
  figures["read 25 batches of 3,000, ms"] = await timed(100, read("small"));

  const start = performance.now();
  await writeRuns(bus, "large", LARGE_RUNS);
  const messages = LARGE_RUNS * BATCHES_PER_RUN;
  figures[`appends a second, ${AT_ONCE} at once`] = (
    (messages / (performance.now() - start)) *
    1_000
  ).toFixed(0);
  const ofMany = `of ${messages.toLocaleString("en")}`;
  figures[`read 25 scattered batches ${ofMany}, ms`] = await timed(100, read("large"));
  figures[`read an unknown run ${ofMany}, ms`] = await timed(100, read("unknown"));
  figures[`open a new run ${ofMany}, ms`] = await timed(100, (run) =>
    streams.append(journal(`new${run}`), PAYLOAD, { after: 0 }),
  );
  const large = (index: number): string => String(index).repeat(32 * 1024 * 1024);
  figures["append 32 MB, ms"] = await timed(3, (index) =>
    streams.append(journal(`big${index}`), large(index)),
  );
  figures["read 32 MB, ms"] = await timed(3, read("big"));
  return figures;
}

async function measureHops({ queues, signals }: Bus): Promise<Figures> {
  let arrived = (): void => {};
  const forward = async (hop: number): Promise<unknown> =>
    hop === HOPS ? arrived() : queues.publish(`hop.n${hop}`, "bench", PAYLOAD);
  const stops = await Promise.all([
    signals.respond("bench.echo", async (payload) => payload),
    ...Array.from({ length: HOPS }, (_, hop) =>
      queues.consume(`hop.n${hop}`, { concurrency: 16 }, async () => void (await forward(hop + 1))),
    ),
  ]);
  const travel = (): Promise<unknown> =>
    Promise.all([new Promise<void>((resolve) => (arrived = resolve)), forward(0)]);
  const figures = {
    [`a tenant's first ${HOPS} hops, ms`]: await timed(1, travel),
    [`${HOPS} hops in a row, ms`]: await timed(300, travel),
    "request and reply, ms": await timed(500, () =>
      signals.request("bench.echo", "bench", PAYLOAD, { timeoutMs: 9_000 }),
    ),
  };
  await Promise.all(stops.map((stop) => stop()));
  return figures;
}

function heapMb(): number {
  globalThis.gc?.();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

async function measureDueTimes({ dueTimes }: Bus): Promise<Figures> {
  const before = heapMb();
  await inBatches(WAITING_RUNS, (index) =>
    dueTimes.set({ tenant: "bench", run: `r${index}`, epoch: 1, dueAt: 1 + index }),
  );
  return {
    "first sweep of 10,000 waiting runs, ms": await timed(1, () => dueTimes.due(0, 100)),
    "later sweeps, ms": await timed(100, () => dueTimes.due(0, 100)),
    "heap for 10,000 waiting runs, MB": (heapMb() - before).toFixed(2),
  };
}

async function measure(bus: Bus): Promise<Figures> {
  const figures = {
    ...(await measureHops(bus)),
    ...(await measureDueTimes(bus)),
    ...(await measureStreams(bus)),
  };
  await bus.close();
  return figures;
}

const folder = tempFolder("bench");
const nats = await startNats();
try {
  const embedded = await measure(openEmbeddedBus(join(folder.path, "log.sqlite")));
  const jetstream = await measure(await connectJetStream({ url: nats.url }));
  const rows = Object.keys(embedded).map((name) => [
    name,
    { embedded: embedded[name], jetstream: jetstream[name] },
  ]);
  console.table(Object.fromEntries(rows));
} finally {
  await nats.stop();
  folder.remove();
}
