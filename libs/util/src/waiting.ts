/** The longest delay that `setTimeout` takes. A longer one fires at once. */
export const TIMER_MS_MAX: number = 2 ** 31 - 1;

/** Gives nothing if the signal fires first. The work itself goes on. */
export function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const leave = (): void => resolve(undefined);
    if (signal.aborted) leave();
    else signal.addEventListener("abort", leave);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", leave));
  });
}

/** Gives nothing if the time is up first. The work itself goes on, and a late failure is dropped. */
export function within<Value>(work: Promise<Value>, timeoutMs: number): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, Math.max(timeoutMs, 0), undefined);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Ends early, without an error, if the signal fires. */
export function pause(delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, Math.max(delayMs, 0));
    if (signal?.aborted) end();
    else signal?.addEventListener("abort", end);
  });
}
