import type { Bus } from "../port/port.ts";
import type { LogEntry } from "./entry.ts";

const BATCH_ENTRIES_MAX = 256;
const BATCH_CHARS_MAX = 16 * 1024 * 1024;

async function* batchesOf(entries: AsyncIterable<LogEntry>): AsyncGenerator<LogEntry[]> {
  let batch: LogEntry[] = [];
  let chars = 0;
  for await (const entry of entries) {
    chars += entry.payload.length;
    if (batch.push(entry) < BATCH_ENTRIES_MAX && chars < BATCH_CHARS_MAX) continue;
    yield batch;
    [batch, chars] = [[], 0];
  }
  yield batch;
}

/** Entries with one key must be written in order. */
function orderingKeyOf(entry: LogEntry): string {
  return JSON.stringify({ ...entry, payload: undefined });
}

/** Writes another log's entries into an empty one, many subjects at a time. */
export async function fillLog(bus: Bus, entries: AsyncIterable<LogEntry>): Promise<void> {
  const latest = new Map<string, number>();
  const write = async (key: string, entry: LogEntry): Promise<unknown> => {
    const { payload } = entry;
    if (entry.kind === "record") return bus.records.put(entry.tenant, entry.key, payload);
    if (entry.kind === "hand_off") return bus.queues.publish(entry.topic, entry.tenant, payload);
    const appended = await bus.streams.append(entry.subject, payload, { after: latest.get(key) ?? 0 });
    if (appended.kind === "conflict") throw new Error("Something else is writing to the log.");
    return latest.set(key, appended.sequence);
  };
  for await (const batch of batchesOf(entries)) {
    await Promise.all(
      Array.from(Map.groupBy(batch, orderingKeyOf), async ([key, members]) => {
        for (const entry of members) await write(key, entry);
      }),
    );
  }
}
