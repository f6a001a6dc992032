import { dot32 } from "../embedding/vectors.ts";
import type { Link } from "../episodes/episode.ts";
import type { Query } from "../retrieval/ranker.ts";
import { keywordsOf, overlap } from "../text/words.ts";

/** Past work that succeeded. */
export interface PastRun extends Query {
  /** Of its trace. */
  readonly id?: string;
  /** In the order of their first calls. */
  readonly tools: readonly string[];
  readonly links: readonly Link[];
}

export interface Neighbor {
  readonly run: PastRun;
  readonly similarity: number;
  /** Its share in the vote. The shares add up to 1. */
  readonly share: number;
}

const NEIGHBORS_MAX = 12;
/** A neighbor that is less similar by this much has 1/e of the vote. */
const SIMILARITY_SCALE = 0.08;
/** Ways change: each newer run for the same intent cuts an older one's vote by this factor. */
const SUPERSEDED_FACTOR = 0.6;
const SAME_INTENT_SIMILARITY = 0.01;
const PAIRED_TOOLS_MAX = 24;

class Counter {
  readonly #counts = new Map<string, number>();

  add(...key: string[]): void {
    this.#counts.set(key.join("\n"), this.of(...key) + 1);
  }

  of(...key: string[]): number {
    return this.#counts.get(key.join("\n")) ?? 0;
  }
}

/** What past work says about which tools go together, and which feed which. */
export class PastRunIndex {
  readonly uses = new Counter();
  readonly together = new Counter();
  readonly before = new Counter();
  readonly linked = new Counter();
  readonly declared = new Counter();
  readonly asSource = new Counter();
  readonly asTarget = new Counter();
  readonly #partners = new Map<string, Set<string>>();
  readonly #newestFirst: readonly { run: PastRun; words: ReadonlySet<string> }[];

  /** `pastRuns` are oldest first. `declared` are the links that a user has asked for. */
  constructor(pastRuns: readonly PastRun[], declared: readonly Link[] = []) {
    for (const link of declared) this.declared.add(...link);
    this.#newestFirst = pastRuns.map((run) => ({ run, words: new Set(keywordsOf(run.intent)) })).reverse();
    for (const run of pastRuns) this.#count(run);
  }

  partnersOf(tool: string): string[] {
    return [...(this.#partners.get(tool) ?? [])].sort(
      (a, b) => this.together.of(tool, b) - this.together.of(tool, a),
    );
  }

  /** The past work whose intent is most like this one, the weightiest first. */
  near({ intent, vector }: Query): Neighbor[] {
    const words = new Set(keywordsOf(intent));
    const nearest = this.#newestFirst
      .map(({ run, words: others }, age) => {
        const lexical = Math.sqrt(overlap(words, others));
        const semantic = vector && run.vector ? dot32(vector, run.vector) : lexical;
        return { run, age, similarity: (lexical + semantic) / 2 };
      })
      .filter(({ similarity }) => similarity > 0)
      .sort((a, b) => b.similarity - a.similarity)
      .slice(0, NEIGHBORS_MAX);
    const weights = nearest.map(({ age, similarity }) => {
      const newer = nearest.filter(
        (other) => other.age < age && Math.abs(other.similarity - similarity) < SAME_INTENT_SIMILARITY,
      );
      return Math.exp(similarity / SIMILARITY_SCALE) * SUPERSEDED_FACTOR ** newer.length;
    });
    const total = weights.reduce((a, b) => a + b, 0);
    return nearest
      .map(({ run, similarity }, at) => ({ run, similarity, share: weights[at]! / total }))
      .sort((a, b) => b.share - a.share);
  }

  #count({ tools, links }: PastRun): void {
    const paired = tools.slice(0, PAIRED_TOOLS_MAX);
    for (const [at, tool] of paired.entries()) {
      for (const later of paired.slice(at + 1)) this.before.add(tool, later);
      this.uses.add(tool);
      const partners = this.#partners.get(tool) ?? new Set();
      this.#partners.set(tool, partners);
      for (const other of paired.filter((each) => each !== tool)) {
        this.together.add(tool, other);
        partners.add(other);
      }
    }
    for (const [from, to] of links) this.linked.add(from, to);
    for (const from of new Set(links.map((link) => link[0]))) this.asSource.add(from);
    for (const to of new Set(links.map((link) => link[1]))) this.asTarget.add(to);
  }
}
