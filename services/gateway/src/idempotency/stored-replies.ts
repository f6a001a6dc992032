// The replies to requests that had an idempotency key, kept where every replica finds them.
import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Records } from "@reprise/bus";
import { instant, type Principal, RefusedError } from "@reprise/contracts";
import { parseJson } from "@reprise/util/json";
import { z } from "zod";
import { seal, unseal } from "../access/sealing.ts";

/** For each caller. One more forgets the oldest. */
export const KEYS_MAX = 100;

const REPLY_BYTES_MAX = 256 * 1024;
const POLL_MS = 100;
/** A request that has no reply after this long is taken to have died with its gateway. */
const ABANDONED_MS = 60_000;

const stored = z.object({
  digest: z.string(),
  startedAt: instant,
  isDone: z.boolean(),
  sealedReply: z.string().optional(),
});
type Stored = z.infer<typeof stored>;

export interface KeyedRequest {
  readonly who: Principal;
  readonly key: string;
  /** The same text for the same request. */
  readonly content: string;
  readonly signal: AbortSignal;
}

const conflict = (message: string): RefusedError => new RefusedError("idempotency_conflict", message);

/** A reply may hold a secret, so it is sealed under the idempotency key, which only the caller has. */
export class StoredReplies {
  constructor(
    private readonly records: Records,
    private readonly sessionKey: Buffer,
  ) {}

  /** Acts unless the key has been used, and gives the first reply either way. A failure leaves the key unused. */
  async once(request: KeyedRequest, act: () => Promise<unknown>): Promise<unknown> {
    const { tenant } = request.who;
    const name = `idempotency.reply.${this.#derive(request, "name").toString("base64url")}`;
    const digest = this.#derive(request, "digest", request.content).toString("base64url");
    const sealingKey = this.#derive(request, "seal");

    const earlier = await this.#claim(request, name, digest);
    if (earlier?.sealedReply) return (parseJson(unseal(sealingKey, earlier.sealedReply)) as unknown[])[0];
    if (earlier) throw conflict("This request has been carried out, and its reply was too large to keep.");

    const reply = await this.#remember(request.who, name)
      .then(act)
      .catch(async (error: unknown) => {
        await this.records.delete(tenant, name);
        throw error;
      });
    const text = JSON.stringify(reply === undefined ? [] : [reply]);
    const sealedReply = Buffer.byteLength(text) <= REPLY_BYTES_MAX ? seal(sealingKey, text) : undefined;
    const done: Stored = { digest, startedAt: Date.now(), isDone: true, sealedReply };
    await this.records.put(tenant, name, JSON.stringify(done));
    return reply;
  }

  /** Nothing if the key is now this request's. Otherwise it waits for the request that has it. */
  async #claim({ who, signal }: KeyedRequest, name: string, digest: string): Promise<Stored | undefined> {
    while (!signal.aborted) {
      const record = await this.records.get(who.tenant, name);
      if (!record) {
        const claim: Stored = { digest, startedAt: Date.now(), isDone: false };
        if ((await this.records.put(who.tenant, name, JSON.stringify(claim), 0)) !== undefined)
          return undefined;
        continue;
      }
      const earlier = stored.parse(JSON.parse(record.value));
      if (earlier.digest !== digest)
        throw conflict("The idempotency key belongs to a different request. Use a new key.");
      if (earlier.isDone) return earlier;
      if (Date.now() - earlier.startedAt > ABANDONED_MS)
        throw conflict("This request was begun before and has not ended. Check whether it took effect.");
      await sleep(POLL_MS);
    }
    throw new RefusedError("unavailable", "The request was interrupted. Send it again with the same key.");
  }

  /** Records cannot be listed and do not expire, so each caller has a list of their own. */
  async #remember({ tenant, id }: Principal, name: string): Promise<void> {
    const list = `idempotency.caller.${id}`;
    for (;;) {
      const record = await this.records.get(tenant, list);
      const known = record ? z.array(z.string()).parse(JSON.parse(record.value)) : [];
      const names = [...known.filter((one) => one !== name), name];
      const kept = JSON.stringify(names.slice(-KEYS_MAX));
      if ((await this.records.put(tenant, list, kept, record?.revision ?? 0)) === undefined) continue;
      for (const oldest of names.slice(0, -KEYS_MAX)) await this.records.delete(tenant, oldest);
      return;
    }
  }

  #derive({ who, key }: KeyedRequest, ...purpose: string[]): Buffer {
    const input = JSON.stringify(["idempotency", who.tenant, who.id, who.role, key, ...purpose]);
    return createHmac("sha256", this.sessionKey).update(input).digest();
  }
}
