import { z } from "zod";
import type { FaultLog } from "../../port/faults.ts";

const TIMEOUT_MS = 800;

const serverStore = z.object({
  storage: z.number(),
  config: z.object({ max_storage: z.number(), sync_always: z.boolean().default(false) }),
});
type ServerStore = z.infer<typeof serverStore>;

/** A NATS server's HTTP monitoring port, which alone tells an ordinary client how its store is set up. */
export class ServerMonitor {
  readonly #url: URL | undefined;
  readonly #log: FaultLog;
  #isFailing = false;

  constructor(url: string | undefined, log: FaultLog) {
    this.#url = url === undefined ? undefined : new URL("jsz", url.endsWith("/") ? url : `${url}/`);
    this.#log = log;
  }

  /** Nothing if there is no such port, or it does not answer. */
  async read(): Promise<ServerStore | undefined> {
    if (!this.#url) return undefined;
    try {
      const response = await fetch(this.#url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
      const store = serverStore.parse(await response.json());
      this.#isFailing = false;
      return store;
    } catch (error) {
      if (!this.#isFailing) this.#log.warn({ err: error }, "The monitoring port of NATS cannot be read.");
      this.#isFailing = true;
      return undefined;
    }
  }
}
