// The subjects that a service's NATS user needs, and no more, as far as JetStream's API tells them apart.
import { HAND_OFF_EDGES, handOffs, LOG_ACCESS, type LogAccess, QUERY_EDGES } from "@reprise/contracts";
import {
  BLOB_STREAM,
  DUE_STREAM,
  inboxPrefix,
  LOG_STREAMS,
  RECORD_STREAM,
  RESERVE_PREFIX,
  RESERVE_STREAM,
  STORED_PREFIX,
  TRANSIT_STREAM,
  wakeSubject,
  workStreamName,
} from "./stream/names.ts";

type Service = keyof typeof LOG_ACCESS;

export interface Permissions {
  readonly publish: readonly string[];
  readonly subscribe: readonly string[];
}

const SHARED_STREAMS = [BLOB_STREAM, TRANSIT_STREAM, RESERVE_STREAM];
const OPENED_STREAMS = [...Object.values(LOG_STREAMS), ...SHARED_STREAMS, DUE_STREAM, RECORD_STREAM];
const BROADCASTS = { all: "signal.>", erasures: "signal.run.erased.*" };
const OPEN = ["STREAM.INFO", "STREAM.CREATE"];
const READ = ["STREAM.MSG.GET"];
const REMOVE = ["STREAM.MSG.DELETE", "STREAM.PURGE"];

function api(operations: readonly string[], targets: readonly string[]): string[] {
  return operations.flatMap((operation) => targets.map((target) => `$JS.API.${operation}.${target}`));
}

function streamsOf(topics: readonly string[]): string[] {
  return Object.entries(LOG_STREAMS)
    .filter(([prefix]) => topics.some((topic) => `${topic}.`.startsWith(`${prefix}.`)))
    .map(([, name]) => name);
}

function forStorage({ reads, writes, writesRecords, administers }: LogAccess): Permissions {
  const read = [...reads, "control"];
  const onStreams = administers
    ? [
        ...api([...OPEN, ...READ, ...REMOVE, "STREAM.UPDATE"], ["*"]),
        "$JS.API.STREAM.LIST",
        "$JS.API.STREAM.NAMES",
      ]
    : [
        // Every process reports the backlog of every topic, and any of them may be the first to start.
        ...api(OPEN, [
          ...OPENED_STREAMS,
          ...Object.values(handOffs).map(({ topic }) => workStreamName(topic)),
        ]),
        ...api(READ, [...streamsOf(read), ...SHARED_STREAMS, RECORD_STREAM]),
        ...api(REMOVE, [...streamsOf(writes), ...SHARED_STREAMS]),
      ];
  const written = [...writes, "blob", "transit", RESERVE_PREFIX, ...(writesRecords ? ["record"] : [])];
  return {
    publish: [...written.map((topic) => `${topic}.>`), "$JS.API.INFO", ...onStreams],
    subscribe: read.map((topic) => `${STORED_PREFIX}${topic}.>`),
  };
}

function forHandOffs(service: Service): Permissions[] {
  return Object.entries(HAND_OFF_EDGES).flatMap(([name, { from, to }]) => {
    const { topic } = handOffs[name as keyof typeof handOffs];
    const [stream, wake] = [workStreamName(topic), `${wakeSubject(topic)}.*`];
    const consuming = ["CONSUMER.DURABLE.CREATE", "CONSUMER.MSG.NEXT", "CONSUMER.INFO", "CONSUMER.DELETE"];
    // Newer servers may put a domain and an account before the stream's name.
    const acks = [`$JS.ACK.${stream}.>`, `$JS.ACK.*.*.${stream}.>`];
    return [
      ...(from.includes(service)
        ? [{ publish: [`${topic}.*`, wake, ...api(READ, [stream])], subscribe: [] }]
        : []),
      ...(to === service
        ? [{ publish: [...api(consuming, [`${stream}.*`]), ...acks], subscribe: [wake] }]
        : []),
    ];
  });
}

/** A query's name begins with that of the service which answers it. */
function forSignals(service: Service, { broadcasts }: LogAccess): Permissions {
  const askers = Object.keys(QUERY_EDGES).filter((asker) => QUERY_EDGES[asker]?.includes(service));
  return {
    publish: [
      ...(QUERY_EDGES[service] ?? []).map((asked) => `query.${asked}.>`),
      ...askers.map((asker) => `${inboxPrefix(asker)}.>`),
      ...(broadcasts ? [BROADCASTS[broadcasts]] : []),
    ],
    subscribe: [`query.${service}.>`, `${inboxPrefix(service)}.>`, BROADCASTS[broadcasts ?? "erasures"]],
  };
}

/** Executors keep the due times, ask one another about the runs they hold, and remove a tenant's consumers. */
const EXECUTORS_OWN: Permissions = {
  publish: [
    "due.>",
    "query.executor.>",
    `${inboxPrefix("executor")}.>`,
    "wake.>",
    "$JS.API.CONSUMER.DELETE.*.*",
  ],
  subscribe: [],
};

/** For the NATS user that has the service's name. */
export function permissionsOf(service: Service): Permissions {
  const access = LOG_ACCESS[service];
  const parts = [forStorage(access), ...forHandOffs(service), forSignals(service, access)];
  if (service === "executor") parts.push(EXECUTORS_OWN);
  const all = (kind: keyof Permissions): string[] => [...new Set(parts.flatMap((part) => part[kind]))].sort();
  return { publish: all("publish"), subscribe: all("subscribe") };
}
