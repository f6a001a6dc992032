import { PROCESS_WARNINGS } from "../faults.ts";
import type { Bus } from "../port.ts";
import { Blobs } from "./blobs.ts";
import type { JetStreamOptions } from "./connect.ts";
import { Connection, nanoseconds } from "./connection.ts";
import { dial } from "./dial.ts";
import { JetStreamDueTimes } from "./due-times.ts";
import { LOG_STREAMS, STORED_PREFIX } from "./names.ts";
import { JetStreamQueues } from "./queues.ts";
import { JetStreamRecords } from "./records.ts";
import { JetStreamSignals } from "./signals.ts";
import { JetStreamStorage } from "./storage.ts";
import { Stream, type StreamDefinition } from "./stream.ts";
import { JetStreamStreams } from "./streams.ts";

const PATIENCE_MS = 15_000;
const LEASE_MS = 5_000;
const TRANSIT_AGE_MS = 300_000;

async function assemble(
  connection: Connection,
  { replicas, leaseMs = LEASE_MS }: JetStreamOptions,
): Promise<Bus> {
  const open = (name: string, prefix: string, settings: Partial<StreamDefinition> = {}): Promise<Stream> =>
    Stream.open(connection, { name, subjects: [`${prefix}.>`], ...settings }, replicas);
  const openFamily = async ([prefix, name]: [string, string]) => {
    const republish = { src: `${prefix}.>`, dest: `${STORED_PREFIX}${prefix}.>` };
    return { prefix, stream: await open(name, prefix, { republish }) };
  };

  const [families, blobStream, transit, due, records] = await Promise.all([
    Promise.all(Object.entries(LOG_STREAMS).map(openFamily)),
    open("REPRISE_BLOBS", "blob"),
    open("REPRISE_TRANSIT", "transit", { max_age: nanoseconds(TRANSIT_AGE_MS) }),
    open("REPRISE_DUE", "due", { max_msgs_per_subject: 1 }),
    open("REPRISE_RECORDS", "record", { max_msgs_per_subject: 1 }),
  ]);
  const blobs = new Blobs(blobStream, "blob");
  return {
    kind: "jetstream",
    streams: new JetStreamStreams(connection, families, blobs),
    queues: new JetStreamQueues(connection, blobs, { leaseMs, replicas }),
    signals: new JetStreamSignals(connection, new Blobs(transit, "transit")),
    dueTimes: new JetStreamDueTimes(connection, due),
    records: new JetStreamRecords(records),
    storage: new JetStreamStorage(connection, {
      families,
      keyed: [blobStream, transit, due, records],
      blobStream,
      blobs,
    }),
    isHealthy: () => connection.isConnected,
    close: () => connection.close(),
  };
}

export async function openJetStreamBus(options: JetStreamOptions): Promise<Bus> {
  const { logger = PROCESS_WARNINGS, retryForMs = PATIENCE_MS } = options;
  const connection = new Connection(await dial(options), logger, retryForMs);
  try {
    return await assemble(connection, options);
  } catch (error) {
    await connection.close();
    throw error;
  }
}
