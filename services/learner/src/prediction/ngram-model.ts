import { LRUCache } from "lru-cache";

/** Tool ids with their probabilities. */
export type Distribution = ReadonlyMap<string, number>;

const CONTEXTS_MAX = 20_000;
/** How many sightings a wider context's opinion is worth, for each distinct tool that a narrower one has seen. */
const BACK_OFF_SIGHTINGS = 2;

export function mix(a: Distribution, b: Distribution, shareOfB: number): Distribution {
  const mixed = new Map([...a].map(([tool, probability]) => [tool, probability * (1 - shareOfB)]));
  for (const [tool, probability] of b) mixed.set(tool, (mixed.get(tool) ?? 0) + probability * shareOfB);
  return mixed;
}

export function normalized(weights: Distribution): Distribution {
  const total = [...weights.values()].reduce((sum, weight) => sum + weight, 0);
  return new Map(total > 0 ? [...weights].map(([tool, weight]) => [tool, weight / total]) : []);
}

/** Which tool came next in each context, smoothed in the manner of Witten and Bell. */
export class NgramModel {
  readonly #counts = new LRUCache<string, Map<string, number>>({ max: CONTEXTS_MAX });

  learn(contexts: readonly string[], tool: string): void {
    for (const context of contexts) {
      const counts = this.#counts.get(context) ?? new Map<string, number>();
      this.#counts.set(context, counts.set(tool, (counts.get(tool) ?? 0) + 1));
    }
  }

  /** Moves `belief` towards what each context has seen, widest first. A varied context moves it less. */
  refine(belief: Distribution, contexts: readonly string[]): Distribution {
    return contexts.reduce((wider, context) => {
      const counts = this.#counts.get(context);
      if (!counts) return wider;
      const sightings = [...counts.values()].reduce((sum, count) => sum + count, 0);
      return mix(wider, normalized(counts), sightings / (sightings + BACK_OFF_SIGHTINGS * counts.size));
    }, belief);
  }
}
