import { LRUCache } from "lru-cache";

/** Few and brief, since a syntax tree is large and its run may be erased. */
const KEPT = { max: 16, maxSize: 32_000, ttl: 10_000, ttlAutopurge: true };

/** Reads a text once, when many runs bring the same program with other arguments. */
export function recentlyRead<Result extends object>(
  read: (text: string) => Result,
): (text: string) => Result {
  const results = new LRUCache<string, Result>({
    ...KEPT,
    sizeCalculation: (_result, text) => text.length + 1,
    memoMethod: read,
  });
  return (text) => results.memo(text);
}
