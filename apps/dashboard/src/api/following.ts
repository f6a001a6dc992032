// What the live parts of the dashboard share: a stream that is taken up again whenever it breaks.
import { useSyncExternalStore } from "react";
import { ApiError } from "./http.ts";
import { noticeSignOut } from "./query-client.ts";

const RETRY_MS_MIN = 500;
const RETRY_MS_MAX = 5000;

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Trying again would be refused again. */
export const isFinal = (error: unknown): error is ApiError =>
  error instanceof ApiError && error.status >= 400 && error.status < 500 && error.status !== 429;

/** Calls `follow` until it says that it is done, is refused, or the signal aborts. */
export async function keepFollowing(
  signal: AbortSignal,
  follow: () => Promise<"done" | "cut">,
  onBroken: (error: unknown) => void,
): Promise<void> {
  let retryMs = RETRY_MS_MIN;
  while (!signal.aborted) {
    const startedAt = Date.now();
    try {
      if ((await follow()) === "done") return;
    } catch (error) {
      if (signal.aborted) return;
      noticeSignOut(error);
      onBroken(error);
      if (isFinal(error)) return;
    }
    retryMs = Date.now() - startedAt > RETRY_MS_MAX ? RETRY_MS_MIN : Math.min(2 * retryMs, RETRY_MS_MAX);
    await pause(retryMs);
  }
}

/** Runs `work` at once, and after that no more often than `gapMs` allows. The last call is never lost. */
export function throttled(work: () => unknown, gapMs: number): () => void {
  let isWanted = false;
  let isWorking = false;
  const drain = async (): Promise<void> => {
    isWorking = true;
    while (isWanted) {
      isWanted = false;
      await work();
      await pause(gapMs);
    }
    isWorking = false;
  };
  return () => {
    isWanted = true;
    if (!isWorking) void drain();
  };
}

function onVisibilityChange(notify: () => void): () => void {
  document.addEventListener("visibilitychange", notify);
  return () => document.removeEventListener("visibilitychange", notify);
}

/** A browser allows six connections to a host for all its tabs together, so a hidden tab gives up its streams. */
export function useIsVisible(): boolean {
  return useSyncExternalStore(onVisibilityChange, () => !document.hidden);
}
