import { hash } from "node:crypto";
import type { Settings } from "@reprise/config";
import type { CacheLevel, CacheStatistics } from "@reprise/contracts";
import type { Meter } from "@reprise/platform/telemetry";
import { parseJson } from "@reprise/util/json";
import { LRUCache } from "lru-cache";

interface Entry {
  readonly text: string;
  readonly group: string | undefined;
  /** Of the call that gave the value, which is what each hit saves. */
  readonly durationMs: number;
}

type Tally = Omit<CacheStatistics[CacheLevel], "entries">;

export interface Slot {
  readonly tenant: string;
  readonly level: CacheLevel;
  /** Everything that the value depends on. */
  readonly key: readonly unknown[];
  /** Slots of one group, a capability, share a bound of their own. */
  readonly group?: string;
}

const idOf = ({ tenant, level, key }: Slot): string =>
  `${tenant}/${level}/${hash("sha256", JSON.stringify(key))}`;

/** Nothing, for a value that is too deep or too large to print. */
function textOf(value: unknown): string | undefined {
  try {
    return JSON.stringify(value);
  } catch {
    return undefined;
  }
}

/** One executor's cached values, bounded in number, size and age. They are kept as text, so that sizes are known. */
export class CacheStore {
  readonly #entries: LRUCache<string, Entry>;
  readonly #groups = new Map<string, Set<string>>();
  readonly #lookUps = new Map<string, Tally>();
  readonly #meter: Meter;
  readonly #entriesPerGroup: number;

  constructor(settings: Settings["cache"], meter: Meter) {
    this.#meter = meter;
    this.#entriesPerGroup = settings.entriesPerCapability;
    this.#entries = new LRUCache<string, Entry>({
      max: settings.entries,
      maxSize: settings.bytes,
      sizeCalculation: ({ text }) => Buffer.byteLength(text),
      dispose: ({ group }, id) => this.#leaveGroup(group, id),
    });
  }

  /** Counts a hit if `isGood` accepts the value, and otherwise a miss. */
  async get<Value>(
    slot: Slot,
    isGood: (value: Value) => boolean | Promise<boolean>,
  ): Promise<Value | undefined> {
    const id = idOf(slot);
    const entry = this.#entries.get(id);
    const value = entry && (parseJson(entry.text) as Value);
    const isHit = value !== undefined && (await isGood(value));
    this.#count(slot, isHit ? entry : undefined);
    if (isHit && this.#entries.has(id)) this.#joinGroup(entry?.group, id);
    return isHit ? value : undefined;
  }

  set(slot: Slot, value: unknown, { ttlMs, durationMs }: { ttlMs: number; durationMs: number }): void {
    const id = idOf(slot);
    const group = slot.group && `${slot.tenant}/${slot.group}`;
    const text = textOf(value);
    if (text !== undefined) this.#entries.set(id, { text, group, durationMs }, { ttl: ttlMs });
    if (this.#entries.has(id)) this.#joinGroup(group, id);
  }

  forget(tenant: string): void {
    // `keys` leaves out those that are too old, which are still in memory.
    this.#entries.purgeStale();
    const ids = [...this.#entries.keys()].filter((id) => id.startsWith(`${tenant}/`));
    for (const id of ids) this.#entries.delete(id);
    for (const id of this.#lookUps.keys()) if (id.startsWith(`${tenant}/`)) this.#lookUps.delete(id);
  }

  statistics(tenant: string): CacheStatistics {
    const ids = [...this.#entries.keys()];
    const of = (level: CacheLevel): CacheStatistics[CacheLevel] => ({
      ...this.#tally(tenant, level),
      entries: ids.filter((id) => id.startsWith(`${tenant}/${level}/`)).length,
    });
    // No program's result is kept. The count stays because the route has promised it.
    return { reads: of("reads"), capabilities: of("capabilities"), programs: of("programs") };
  }

  #count({ tenant, level }: Slot, hit: Entry | undefined): void {
    const tally = this.#tally(tenant, level);
    tally[hit ? "hits" : "misses"]++;
    this.#meter.record("reprise_cache_lookups_total", { cache: level, outcome: hit ? "hit" : "miss" }, 1);
    if (!hit) return;
    tally.savedMs += hit.durationMs;
    this.#meter.record("reprise_cache_saved_seconds_total", { cache: level }, hit.durationMs / 1000);
  }

  #tally(tenant: string, level: CacheLevel): Tally {
    const tally = this.#lookUps.get(`${tenant}/${level}`) ?? { hits: 0, misses: 0, savedMs: 0 };
    this.#lookUps.set(`${tenant}/${level}`, tally);
    return tally;
  }

  /** A set keeps the order of insertion, so its first member is the least recently used. */
  #joinGroup(group: string | undefined, id: string): void {
    if (group === undefined) return;
    const members = this.#groups.get(group) ?? new Set();
    members.delete(id);
    this.#groups.set(group, members.add(id));
    const [oldest] = members;
    if (oldest !== undefined && members.size > this.#entriesPerGroup) this.#entries.delete(oldest);
  }

  #leaveGroup(group: string | undefined, id: string): void {
    const members = group === undefined ? undefined : this.#groups.get(group);
    members?.delete(id);
    if (group !== undefined && members?.size === 0) this.#groups.delete(group);
  }
}
