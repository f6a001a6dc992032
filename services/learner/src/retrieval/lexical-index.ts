const SATURATION = 1.2;
const LENGTH_PENALTY = 0.5;

/** BM25 over a fixed number of documents, each of which can grow. */
export class LexicalIndex {
  readonly #postings = new Map<string, Map<number, number>>();
  readonly #lengths: Float64Array;
  #totalLength = 0;
  #filled = 0;

  constructor(documents: number) {
    this.#lengths = new Float64Array(documents);
  }

  add(document: number, terms: readonly string[]): void {
    if (this.#lengths[document] === 0 && terms.length > 0) this.#filled++;
    this.#lengths[document]! += terms.length;
    this.#totalLength += terms.length;
    for (const term of terms) {
      let counts = this.#postings.get(term);
      if (!counts) this.#postings.set(term, (counts = new Map()));
      counts.set(document, (counts.get(document) ?? 0) + 1);
    }
  }

  has(document: number, term: string): boolean {
    return this.#postings.get(term)?.has(document) ?? false;
  }

  /** In units of one word that only one document holds, so that a score means the same in any catalogue. */
  score(terms: ReadonlySet<string>): Float64Array {
    const scores = new Float64Array(this.#lengths.length);
    const meanLength = this.#totalLength / this.#filled;
    for (const term of terms) {
      const counts = this.#postings.get(term);
      if (!counts) continue;
      const rarity = this.#rarity(counts.size) / this.#rarity(1);
      for (const [document, count] of counts) {
        const length = 1 - LENGTH_PENALTY + (LENGTH_PENALTY * this.#lengths[document]!) / meanLength;
        scores[document]! += (rarity * count * (SATURATION + 1)) / (count + SATURATION * length);
      }
    }
    return scores;
  }

  #rarity(holders: number): number {
    return Math.log(1 + (this.#lengths.length - holders + 0.5) / (holders + 0.5));
  }
}
