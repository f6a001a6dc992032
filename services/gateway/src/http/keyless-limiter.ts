import type { IncomingMessage } from "node:http";
import { QuotaError, type RefusedError } from "@reprise/contracts";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { hashKey } from "../access/keys.ts";
import { msUntilNext, refilled, takeTokens, type TokenBucket } from "../quotas/token-bucket.ts";

export const REFUSALS_PER_MINUTE = 600;
const KEPT_MAX = 10_000;
const CHECKS_AT_ONCE = 4;

type Caller = Pick<IncomingMessage, "headers"> & {
  readonly socket: { readonly remoteAddress?: string | undefined };
};

/** Forwarding headers are not believed, since anyone can write them. */
const addressOf = ({ socket }: Caller): string => socket.remoteAddress ?? "";

/**
 * Limits the callers at each address that have no valid key. Only refusals are counted and only refusals are changed,
 * so callers behind the same proxy who have a key, and health probes, are never turned away.
 */
export class KeylessLimiter {
  readonly #buckets = new LRUCache<string, TokenBucket>({ max: KEPT_MAX });
  /** Hashes of the credentials that have passed. They are still checked each time, but wait in no queue. */
  readonly #passed = new LRUCache<string, true>({ max: KEPT_MAX });
  readonly #fewAtOnce = pLimit(CHECKS_AT_ONCE);

  /** A check can cost a read of the log, so an address that is over its limit gets few at a time. */
  async authorize<Who>(caller: Caller, check: () => Promise<Who>): Promise<Who> {
    const credential = hashKey(`${caller.headers.authorization} ${caller.headers.cookie}`);
    if (this.#passed.get(credential)) return check();
    const who = await (this.#bucketOf(caller).requests < 1 ? this.#fewAtOnce(check) : check());
    this.#passed.set(credential, true);
    return who;
  }

  /** Counts a refusal for want of a valid key, and gives what the caller is to be told. */
  refuse(caller: Caller, refusal: RefusedError): RefusedError {
    const { after, granted } = takeTokens(this.#bucketOf(caller), 1);
    this.#buckets.set(addressOf(caller), after);
    if (granted > 0) return refusal;
    const cause = `${refusal.message} This address has sent over ${REFUSALS_PER_MINUTE} requests a minute without a valid key.`;
    return new QuotaError(cause, msUntilNext(after, REFUSALS_PER_MINUTE));
  }

  #bucketOf(caller: Caller): TokenBucket {
    return refilled(this.#buckets.get(addressOf(caller)), REFUSALS_PER_MINUTE, Date.now());
  }
}
