import { checkRecord } from "../../port/limits.ts";
import type { Records, Versioned } from "../../port/port.ts";
import { digest, HEADERS, tenantToken } from "../stream/names.ts";
import type { Stream } from "../stream/stream.ts";

function subjectOf(tenant: string, key: string): string {
  return `record.${tenantToken(tenant)}.${digest(key)}`;
}

/**
 * A stream that keeps each subject's last message. A revision is that message's sequence. The client's key-value store
 * is no use here: it sees only `$KV.` subjects, so not the records already stored, and leaves a marker for each deletion.
 */
export class JetStreamRecords implements Records {
  readonly #stream: Stream;

  constructor(stream: Stream) {
    this.#stream = stream;
  }

  async get(tenant: string, key: string): Promise<Versioned | undefined> {
    const message = await this.#stream.last(subjectOf(tenant, key));
    return message && { value: message.data.toString(), revision: message.sequence };
  }

  async put(tenant: string, key: string, value: string, revision?: number): Promise<number | undefined> {
    checkRecord(value);
    const headers = { [HEADERS.key]: encodeURIComponent(JSON.stringify(key)) };
    const result = await this.#stream.publish(subjectOf(tenant, key), value, { after: revision, headers });
    return result.kind === "conflict" ? undefined : result.sequence;
  }

  async delete(tenant: string, key: string): Promise<void> {
    const message = await this.#stream.last(subjectOf(tenant, key));
    if (message) await this.#stream.remove(message.sequence);
  }
}
