import { nanos, type StreamConfig } from "nats";
import type { Bus } from "../port/port.ts";
import { keepingSpace } from "../space/keeping-space.ts";
import { Connection } from "./client/connection.ts";
import type { JetStreamOptions } from "./client/options.ts";
import { ServerMonitor } from "./client/server-monitor.ts";
import { Purges } from "./log/purges.ts";
import { JetStreamStreams } from "./log/streams.ts";
import { JetStreamQueues } from "./queues/queues.ts";
import { JetStreamSignals } from "./signals/signals.ts";
import { JetStreamDueTimes } from "./state/due-times.ts";
import { JetStreamRecords } from "./state/records.ts";
import { durabilityOf } from "./storage/durability.ts";
import { JetStreamStorage } from "./storage/storage.ts";
import { JetStreamVolume } from "./storage/volume.ts";
import { Blobs } from "./stream/blobs.ts";
import {
  BLOB_STREAM,
  DUE_STREAM,
  LOG_STREAMS,
  RECORD_STREAM,
  RESERVE_PREFIX,
  RESERVE_STREAM,
  STORED_PREFIX,
  TRANSIT_STREAM,
} from "./stream/names.ts";
import { Stream } from "./stream/stream.ts";

const LEASE_MS = 5_000;
const TRANSIT_AGE_MS = 300_000;

async function assemble(
  connection: Connection,
  { replicas, leaseMs = LEASE_MS, monitorUrl }: JetStreamOptions,
): Promise<Bus> {
  const open = (name: string, prefix: string, settings: Partial<StreamConfig> = {}): Promise<Stream> =>
    Stream.open(connection, { name, subjects: [`${prefix}.>`], ...settings }, replicas);
  const openFamily = async ([prefix, name]: [string, string]) => {
    const republish = { src: `${prefix}.>`, dest: `${STORED_PREFIX}${prefix}.>` };
    return { prefix, stream: await open(name, prefix, { republish }) };
  };

  const [families, blobStream, transit, due, records, reserve] = await Promise.all([
    Promise.all(Object.entries(LOG_STREAMS).map(openFamily)),
    open(BLOB_STREAM, "blob"),
    open(TRANSIT_STREAM, "transit", { max_age: nanos(TRANSIT_AGE_MS) }),
    open(DUE_STREAM, "due", { max_msgs_per_subject: 1 }),
    open(RECORD_STREAM, "record", { max_msgs_per_subject: 1 }),
    open(RESERVE_STREAM, RESERVE_PREFIX),
  ]);
  const blobs = new Blobs(blobStream, "blob");
  const purges = new Purges(blobStream, blobs);
  const monitor = new ServerMonitor(monitorUrl, connection.log);
  const bus: Omit<Bus, "space"> = {
    kind: "jetstream",
    streams: new JetStreamStreams(connection, families, blobs, purges),
    queues: new JetStreamQueues(connection, blobs, { leaseMs, replicas }),
    signals: new JetStreamSignals(connection, new Blobs(transit, "transit")),
    dueTimes: new JetStreamDueTimes(connection, due),
    records: new JetStreamRecords(records),
    storage: new JetStreamStorage(connection, {
      families,
      keyed: [blobStream, transit, due, records],
      blobStream,
      blobs,
      purges,
    }),
    durability: async () =>
      durabilityOf({
        version: connection.serverVersion,
        replicas: await new Stream(connection, LOG_STREAMS["run.journal"]).replicas(),
        syncsAlways: (await monitor.read())?.config.sync_always,
      }),
    isHealthy: () => connection.isConnected,
    close: () => connection.close(),
  };
  return keepingSpace(bus, new JetStreamVolume(connection, reserve, monitor), connection.log);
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
