import type { CallOutcome } from "@reprise/contracts";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";

const DEFAULT_CHARS = 2000;
const SCALAR_CHARS = 8;

/** The start of a value, of about `chars` characters as JSON, with each cut marked. It never walks the rest. */
export function shorten(value: Json, chars: number = DEFAULT_CHARS): Json {
  let left = chars;

  function cutEntries<Item>(
    items: readonly Item[],
    cut: (item: Item) => Item,
    mark: (more: number) => Item,
  ): Item[] {
    const kept: Item[] = [];
    for (const item of items) {
      if (left <= 0) return [...kept, mark(items.length - kept.length)];
      kept.push(cut(item));
    }
    return kept;
  }

  function cutText(text: string): string {
    const room = Math.max(left, SCALAR_CHARS);
    left -= text.length;
    return text.length <= room ? text : `${text.slice(0, room)}… (${text.length - room} more characters)`;
  }

  function cutValue(inner: Json): Json {
    left -= SCALAR_CHARS;
    if (typeof inner === "string") return cutText(inner);
    if (Array.isArray(inner)) return cutEntries<Json>(inner, cutValue, (more) => `… (${more} more items)`);
    if (!isJsonObject(inner)) return inner;
    const cutEntry = ([key, item]: [string, Json]): [string, Json] => [cutText(key), cutValue(item)];
    return Object.fromEntries(
      cutEntries(Object.entries(inner), cutEntry, (more) => ["…", `${more} more keys`]),
    );
  }

  return cutValue(value);
}

export function shortenOutcome(outcome: CallOutcome): Json {
  if (outcome.kind === "value") return shorten(outcome.value);
  return shorten({ error: { name: outcome.error.name, message: outcome.error.message } });
}

export function shortenObject(value: JsonObject, chars?: number): JsonObject {
  return shorten(value, chars) as JsonObject;
}
