import type { Records } from "@reprise/bus";
import type { Logger } from "@reprise/platform/logging";

/** A replica writes a key's use at most this often, so a last use can be this much too early. */
const USE_INTERVAL_MS = 60_000;

const recordOf = (id: string): string => `keys.used.${id}`;

/** When each key was last used. */
export class KeyUses {
  /** The keys whose use was written in this interval. */
  readonly #written = new Set<string>();
  #intervalEndsAt = 0;

  constructor(
    private readonly records: Records,
    private readonly logger: Logger,
  ) {}

  /** No request waits for the write, or fails with it. */
  note(tenant: string, id: string): void {
    const now = Date.now();
    if (now >= this.#intervalEndsAt) {
      this.#written.clear();
      this.#intervalEndsAt = now + USE_INTERVAL_MS;
    }
    const key = `${tenant} ${id}`;
    if (this.#written.has(key)) return;
    this.#written.add(key);
    this.records.put(tenant, recordOf(id), String(now)).catch((error: unknown) => {
      this.logger.warn({ err: error, tenant }, "A key's last use could not be recorded.");
    });
  }

  async last(tenant: string, id: string): Promise<number | undefined> {
    const record = await this.records.get(tenant, recordOf(id));
    return record && Number(record.value);
  }
}
