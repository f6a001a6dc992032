import { setTimeout as sleep } from "node:timers/promises";
import type { Stop } from "@reprise/bus";

/** Does the work again and again, with a pause after each time. It must not reject. Stopping waits for it. */
export function repeat(
  work: (stopping: AbortSignal) => Promise<void>,
  everyMs: number,
  firstAfterMs = 0,
): Stop {
  const stopping = new AbortController();
  const { signal } = stopping;
  const pause = (ms: number): Promise<boolean> => sleep(ms, true, { signal }).catch(() => false);
  const loop = async (): Promise<void> => {
    for (let ms = firstAfterMs; await pause(ms); ms = everyMs) await work(signal);
  };
  const stopped = loop();
  return () => {
    stopping.abort();
    return stopped;
  };
}
