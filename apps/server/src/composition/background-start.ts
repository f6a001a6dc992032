import type { RunningService } from "@reprise/platform/context";
import type { Logger } from "@reprise/platform/logging";
import { pause, within } from "@reprise/util/waiting";

const RETRY_MS_MIN = 1000;
const RETRY_MS_MAX = 30_000;
const STOP_WAIT_MS = 3000;

interface RetryOptions {
  readonly start: () => Promise<RunningService>;
  readonly delayMs: number;
  readonly logger: Logger;
}

async function keepTrying({ start, delayMs, logger }: RetryOptions, signal: AbortSignal) {
  for (let pauseMs = delayMs; ; pauseMs = Math.min(Math.max(2 * pauseMs, RETRY_MS_MIN), RETRY_MS_MAX)) {
    await pause(pauseMs, signal);
    if (signal.aborted) return undefined;
    try {
      return await start();
    } catch (error) {
      logger.warn(
        { err: error },
        "The learner did not start. Runs go on without it, and it will be tried again.",
      );
    }
  }
}

/** The learner only ever helps, so neither its start nor its end is waited for long. Its traces stay on the log. */
export function startInBackground(options: RetryOptions): RunningService {
  const stopping = new AbortController();
  const started = keepTrying(options, stopping.signal);
  return {
    checkReady: async () => (await started)?.checkReady?.(),
    async stop() {
      stopping.abort();
      const stopped = started.then((learner) => learner?.stop());
      await within(stopped, STOP_WAIT_MS);
    },
  };
}
