import type { Signals } from "@reprise/bus";
import type { RunChange } from "@reprise/contracts";
import { listenForChanges } from "@reprise/journal";
import { HEARTBEAT, HEARTBEAT_MS, serverSentEvent } from "../routing/streams.ts";

/** A client that is this far behind is cut off. It reads the lists afresh when it comes back. */
const UNSENT_RUNS_MAX = 10_000;

/** The changes to a tenant's runs as server-sent events. A slow client gets only the latest of each run. */
export async function* activityStream(
  signals: Signals,
  tenant: string,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const unsent = new Map<string, RunChange>();
  let isOverrun = false;
  let news = Promise.withResolvers<void>();
  const wake = (): void => news.resolve();
  const stop = await listenForChanges(signals, tenant, (change) => {
    isOverrun ||= unsent.size >= UNSENT_RUNS_MAX;
    const decisionsChanged = change.decisionsChanged || unsent.get(change.run)?.decisionsChanged === true;
    if (!isOverrun) unsent.set(change.run, { ...change, decisionsChanged });
    wake();
  });
  signal.addEventListener("abort", wake);
  const heartbeat = setInterval(wake, HEARTBEAT_MS);
  try {
    yield serverSentEvent("ready", {});
    while (!signal.aborted && !isOverrun) {
      await news.promise;
      news = Promise.withResolvers();
      const events = [...unsent.values()].map((change) => serverSentEvent("run.changed", change));
      unsent.clear();
      yield events.join("") || HEARTBEAT;
    }
  } finally {
    clearInterval(heartbeat);
    await stop();
  }
}
