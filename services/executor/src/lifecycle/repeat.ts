import type { Stop } from "@reprise/bus";
import { pause } from "@reprise/util/waiting";

/** Does the work again and again, with a pause after each time. It must not reject. Stopping waits for it. */
export function repeat(
  work: (stopping: AbortSignal) => Promise<void>,
  everyMs: number,
  firstAfterMs = 0,
): Stop {
  const stopping = new AbortController();
  const { signal } = stopping;
  const loop = async (): Promise<void> => {
    await pause(firstAfterMs, signal);
    while (!signal.aborted) {
      await work(signal);
      await pause(everyMs, signal);
    }
  };
  const stopped = loop();
  return () => {
    stopping.abort();
    return stopped;
  };
}
