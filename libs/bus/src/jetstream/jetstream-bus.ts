import { nanos, type StreamConfig } from "nats";
import type { Bus } from "../port/port.ts";
import { Connection } from "./client/connection.ts";
import type { JetStreamOptions } from "./client/options.ts";
import { JetStreamStreams } from "./log/streams.ts";
import { JetStreamQueues } from "./queues/queues.ts";
import { JetStreamSignals } from "./signals/signals.ts";
import { JetStreamDueTimes } from "./state/due-times.ts";
import { JetStreamRecords } from "./state/records.ts";
import { JetStreamStorage } from "./storage/storage.ts";
import { Blobs } from "./stream/blobs.ts";
import { BLOB_STREAM, LOG_STREAMS, RECORD_STREAM, STORED_PREFIX } from "./stream/names.ts";
import { Stream } from "./stream/stream.ts";

const LEASE_MS = 5_000;
const TRANSIT_AGE_MS = 300_000;

async function assemble(
  connection: Connection,
  { replicas, leaseMs = LEASE_MS }: JetStreamOptions,
): Promise<Bus> {
  const open = (name: string, prefix: string, settings: Partial<StreamConfig> = {}): Promise<Stream> =>
    Stream.open(connection, { name, subjects: [`${prefix}.>`], ...settings }, replicas);
  const openFamily = async ([prefix, name]: [string, string]) => {
    const republish = { src: `${prefix}.>`, dest: `${STORED_PREFIX}${prefix}.>` };
    return { prefix, stream: await open(name, prefix, { republish }) };
  };

  const [families, blobStream, transit, due, records] = await Promise.all([
    Promise.all(Object.entries(LOG_STREAMS).map(openFamily)),
    open(BLOB_STREAM, "blob"),
    open("REPRISE_TRANSIT", "transit", { max_age: nanos(TRANSIT_AGE_MS) }),
    open("REPRISE_DUE", "due", { max_msgs_per_subject: 1 }),
    open(RECORD_STREAM, "record", { max_msgs_per_subject: 1 }),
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
  const connection = await Connection.open(options);
  try {
    return await assemble(connection, options);
  } catch (error) {
    await connection.close();
    throw error;
  }
}
