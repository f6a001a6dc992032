import type { ChangeNotice } from "@reprise/contracts";
import { pause } from "@reprise/util/waiting";
import type { GatewayApi } from "../session/session.ts";

const RETRY_MS = 1000;

/** Keeps one client's stream of notices open, through changes to its subscriptions and losses of the gateway. */
export class NoticeFeed {
  readonly #gateway: Pick<GatewayApi, "notices">;
  readonly #onNotice: (notice: ChangeNotice) => void;
  /** Oldest first. A stream ends only once a newer one is ready, so that nothing falls between them. */
  readonly #streams: AbortController[] = [];
  #isClosed = false;

  constructor(gateway: Pick<GatewayApi, "notices">, onNotice: (notice: ChangeNotice) => void) {
    this.#gateway = gateway;
    this.#onNotice = onNotice;
  }

  /** Takes the place of the URIs given before. Settles once the stream is ready or has failed. */
  follow(uris: readonly string[]): Promise<void> {
    if (this.#isClosed) return Promise.resolve();
    const stream = new AbortController();
    this.#streams.push(stream);
    return new Promise((resolve) => void this.#keepOpen(uris, stream, resolve));
  }

  close(): void {
    this.#isClosed = true;
    for (const stream of this.#streams.splice(0)) stream.abort();
  }

  async #keepOpen(uris: readonly string[], stream: AbortController, onTried: () => void): Promise<void> {
    const { signal } = stream;
    for (let hasGap = false; !signal.aborted; hasGap = true) {
      try {
        for await (const notice of this.#gateway.notices(uris, signal)) {
          if (signal.aborted) break;
          this.#onNotice(notice);
          if (notice.kind !== "ready") continue;
          for (const older of this.#streams.splice(0, this.#streams.indexOf(stream))) older.abort();
          if (hasGap) for (const kind of ["tools", "resources", "prompts"] as const) this.#onNotice({ kind });
          onTried();
        }
      } catch {
        // The client's own requests will say what is wrong with the gateway.
      }
      onTried();
      await pause(RETRY_MS, signal);
    }
  }
}
