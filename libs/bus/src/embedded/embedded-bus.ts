import { type FaultLog, PROCESS_WARNINGS } from "../port/faults.ts";
import type { Bus } from "../port/port.ts";
import { keepingSpace } from "../space/keeping-space.ts";
import { EmbeddedDueTimes } from "./due-times.ts";
import { LargePayloads } from "./large-payloads.ts";
import { EmbeddedQueues } from "./queues.ts";
import { RecentIds } from "./recent-ids.ts";
import { EmbeddedRecords } from "./records.ts";
import { EmbeddedSignals } from "./signals.ts";
import { EmbeddedStorage } from "./storage.ts";
import { Store } from "./store.ts";
import { EmbeddedStreams } from "./streams.ts";
import { EmbeddedVolume } from "./volume.ts";

/** Opens or creates the log in one SQLite file. The caller sees to it that no other process has it open. */
export function openEmbeddedBus(file: string, options: { logger?: FaultLog } = {}): Bus {
  const log = options.logger ?? PROCESS_WARNINGS;
  const store = new Store(file, log);
  const recentIds = new RecentIds(store);
  const large = new LargePayloads(store);
  void large.tryRemoveOrphans();
  const bus: Omit<Bus, "space"> = {
    kind: "embedded",
    streams: new EmbeddedStreams(store, recentIds, large, log),
    queues: new EmbeddedQueues(store, recentIds, large),
    signals: new EmbeddedSignals(log),
    dueTimes: new EmbeddedDueTimes(store),
    records: new EmbeddedRecords(store),
    storage: new EmbeddedStorage(store, large),
    durability: async () => ({ level: "synced", detail: "every commit is synced to the disk" }),
    isHealthy: () => store.isHealthy,
    close: async () => store.close(),
  };
  return keepingSpace(bus, new EmbeddedVolume(store), log);
}
