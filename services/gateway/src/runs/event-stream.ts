import type { Journal, Journals } from "@reprise/journal";
import { HEARTBEAT, HEARTBEAT_MS, serverSentEvent } from "../routing/streams.ts";

/** A run's events from the index `from` as server-sent events, until the run ends or the signal aborts. */
export async function* eventStream(
  journals: Journals,
  journal: Journal,
  from: number,
  signal: AbortSignal,
): AsyncGenerator<string> {
  let change = Promise.withResolvers<void>();
  let fault: unknown;
  const wake = (): void => change.resolve();
  const stop = journals.follow(journal, wake, (error) => {
    fault = error;
    wake();
  });
  signal.addEventListener("abort", wake);
  const heartbeat = setInterval(wake, HEARTBEAT_MS);
  try {
    let index = from;
    while (!signal.aborted) {
      if (fault !== undefined) throw fault;
      const event = journal.events[index];
      if (event) {
        yield serverSentEvent(event.type, { index, ...event }, index);
        index += 1;
      } else if (journal.state.endedAt === undefined) {
        change = Promise.withResolvers();
        await change.promise;
        if (index >= journal.events.length) yield HEARTBEAT;
      } else {
        return;
      }
    }
  } finally {
    clearInterval(heartbeat);
    await stop();
  }
}
