import { keywordsOf, overlap } from "../text/words.ts";

const TOPICS_MAX = 500;
const SAME_TOPIC_OVERLAP = 0.5;

/** Groups intents that say much the same, so that two workflows which start alike can be told apart. */
export class Topics {
  readonly #leaders = new Map<number, ReadonlySet<string>>();
  #nextId = 0;

  find(intent: string | undefined): number | undefined {
    const words = new Set(keywordsOf(intent ?? ""));
    let best: { id?: number; similarity: number } = { similarity: SAME_TOPIC_OVERLAP };
    for (const [id, leader] of this.#leaders) {
      const similarity = overlap(words, leader);
      if (similarity >= best.similarity) best = { id, similarity };
    }
    return best.id;
  }

  findOrAdd(intent: string | undefined): number | undefined {
    if (!intent) return undefined;
    const id = this.find(intent) ?? this.#nextId++;
    const leader = this.#leaders.get(id) ?? new Set(keywordsOf(intent));
    // Set anew, so that the first key is always the topic that has been quiet for longest.
    this.#leaders.delete(id);
    this.#leaders.set(id, leader);
    if (this.#leaders.size > TOPICS_MAX) this.#leaders.delete(this.#leaders.keys().next().value!);
    return id;
  }
}
