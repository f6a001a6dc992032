// Copying a whole log, for backups. A copy of either kind of log fills either kind.
import type { JetStreamOptions } from "../jetstream/index.ts";
import type { WholeLog } from "./entry.ts";

export { wholeEmbeddedLog } from "./embedded.ts";
export type { LogEntry, WholeLog } from "./entry.ts";
export { fillLog } from "./fill.ts";

/** The client is loaded on first use. */
export function wholeJetStreamLog(options: JetStreamOptions): WholeLog {
  return {
    async *read(handOffTopics) {
      yield* (await import("./jetstream.ts")).readJetStream(options, handOffTopics);
    },
    empty: async () => (await import("./jetstream.ts")).emptyJetStream(options),
  };
}
