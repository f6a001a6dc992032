import type { Host } from "./host.ts";

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A launcher passes on the Ctrl-C that the terminal has also sent here, so one key press can arrive twice. */
const ECHO_MS = 1000;

/** Calls `handle` at the first of these signals. A later Ctrl-C is left to end the process at once. */
export function onFirstSignal(
  host: Host,
  signals: readonly NodeJS.Signals[],
  handle: () => void,
): Disposable {
  let echoTimer: NodeJS.Timeout | undefined;
  const listener = () => {
    if (echoTimer) return;
    echoTimer = setTimeout(() => host.off("SIGINT", listener), ECHO_MS);
    handle();
  };
  for (const signal of signals) host.on(signal, listener);
  return {
    [Symbol.dispose]() {
      clearTimeout(echoTimer);
      for (const signal of signals) host.off(signal, listener);
    },
  };
}
