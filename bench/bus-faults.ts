// Kills nats-server under load, and checks that nothing acknowledged is lost and how soon work goes on.
// `npm run bench -- bus-faults [SERVERS] [KILLS]`. Each server is killed in turn, so every leader is.
import { setTimeout as sleep } from "node:timers/promises";
import { type Bus, connectJetStream, type Subject } from "@reprise/bus";
import { startNats, startNatsCluster, until } from "@reprise/testing";

const SERVERS = Number(process.argv[2] ?? 1);
const KILLS = Number(process.argv[3] ?? 10);
const TENANTS = ["a", "b", "c"];
const TOPIC = "fault.work";

const faults: string[] = [];
const published = new Set<string>();
const handled = new Set<string>();
let deliveries = 0;
let isWriting = true;

/** One tenant's run: it appends, sets its due time and hands off, over and over. */
async function write(writer: Bus, reader: Bus, tenant: string): Promise<void> {
  const subject: Subject = { topic: "run.journal", tenant, key: "run" };
  const written: string[] = [];
  const followed: string[] = [];
  const stop = reader.streams.follow(subject, 0, ({ payload }) => followed.push(payload));
  for (let after = 0; isWriting; await sleep(5)) {
    const payload = `${tenant}${written.length}`;
    const appended = await writer.streams.append(subject, payload, { after });
    if (appended.kind !== "appended") throw new Error(`${payload} was a ${appended.kind}.`);
    after = appended.sequence;
    written.push(payload);
    await writer.dueTimes.set({ tenant, run: "run", epoch: 1, dueAt: written.length });
    await writer.queues.publish(TOPIC, tenant, payload);
    published.add(payload);
  }
  await until(() => followed.length >= written.length);
  await stop();
  const stored = (await reader.streams.read(subject)).map(({ payload }) => payload);
  const due = (await reader.dueTimes.due(Infinity, 99)).filter((entry) => entry.tenant === tenant);
  if (String(stored) !== String(written))
    throw new Error(`${tenant}'s journal differs from what was written.`);
  if (String(followed) !== String(written)) throw new Error(`${tenant}'s follower saw something else.`);
  if (due.length !== 1 || due[0]?.dueAt !== written.length) throw new Error(`${tenant}'s due time is wrong.`);
}

/** Until all that was published so far, and something new, has been handled. */
async function timeRecovery(): Promise<number> {
  const start = performance.now();
  const target = published.size + 10;
  await until(() => published.size >= target || faults.length > 0, { what: "publishing to go on" });
  const expected = [...published];
  await until(() => expected.every((payload) => handled.has(payload)), { what: "every hand-off" });
  return Math.round(performance.now() - start);
}

const servers = SERVERS === 1 ? [await startNats()] : (await startNatsCluster(SERVERS)).servers;
try {
  const options = { url: servers.map(({ url }) => url).join(), replicas: SERVERS, retryForMs: 60_000 };
  const open = (): Promise<Bus> => connectJetStream({ ...options, logger: { warn() {} } });
  const [writer, reader] = await Promise.all([open(), open()]);
  for (const { queues } of [writer, reader]) {
    await queues.consume(TOPIC, { concurrency: 4 }, async ({ payload }) => {
      deliveries++;
      handled.add(payload);
    });
  }
  const writers = TENANTS.map((tenant) =>
    write(writer, reader, tenant).catch((error) => faults.push(String(error))),
  );
  await timeRecovery();

  const recoveries: number[] = [];
  for (let kill = 0; kill < KILLS && faults.length === 0; kill++) {
    await sleep(SERVERS === 1 ? 300 : 3_000);
    const server = servers[kill % SERVERS];
    await (SERVERS === 1 ? server?.restart() : server?.kill());
    recoveries.push(await timeRecovery());
    if (SERVERS > 1) await server?.restart();
  }
  isWriting = false;
  await Promise.all(writers);
  await until(() => published.isSubsetOf(handled), { what: "the last hand-offs" });
  await Promise.all([writer.close(), reader.close()]);
  console.log(`${published.size} appends and hand-offs, ${deliveries - handled.size} delivered again`);
  console.log(`Caught up after each kill in ms: ${recoveries.join(", ")}`);
  console.log(faults.length === 0 ? "Nothing was lost." : faults.join("\n"));
  process.exitCode = faults.length === 0 ? 0 : 1;
} finally {
  await Promise.all(servers.map((server) => server.stop()));
}
