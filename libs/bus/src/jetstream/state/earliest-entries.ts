export interface DueEntry {
  readonly subject: string;
  readonly sequence: number;
  readonly dueAt: number;
}

/** The earliest entries of an index, in bounded memory. Every entry due before `horizon` is among them. */
export class EarliestEntries {
  readonly #capacity: number;
  readonly #entries = new Map<string, DueEntry>();
  #horizon = Infinity;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get horizon(): number {
    return this.#horizon;
  }

  get isIndexEmpty(): boolean {
    return this.#entries.size === 0 && this.#horizon === Infinity;
  }

  add(entry: DueEntry): void {
    if (entry.sequence < (this.#entries.get(entry.subject)?.sequence ?? 0)) return;
    this.#entries.delete(entry.subject);
    if (entry.dueAt >= this.#horizon) return;
    this.#entries.set(entry.subject, entry);
    if (this.#entries.size < 2 * this.#capacity) return;
    const dropped = this.dueBy(Infinity).slice(this.#capacity);
    this.#horizon = dropped[0]?.dueAt ?? this.#horizon;
    for (const { subject } of dropped) this.#entries.delete(subject);
  }

  remove(entry: DueEntry): void {
    this.#entries.delete(entry.subject);
  }

  /** Earliest first. */
  dueBy(now: number): DueEntry[] {
    const due = this.#entries.values().filter(({ dueAt }) => dueAt <= now);
    return due.toArray().sort((a, b) => a.dueAt - b.dueAt);
  }
}
