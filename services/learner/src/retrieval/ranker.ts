import { pathOfTool } from "@reprise/util/tool-names";
import { addScaled32, dot32, unit } from "../embedding/vectors.ts";
import { searchWordsOf } from "../text/words.ts";
import { LexicalIndex } from "./lexical-index.ts";

/** Chosen by cross-validation on several sets at once: see `bench/discovery-quality.ts`. */
const WEIGHTS = {
  meaning: 0.65,
  /** How far a tool's meaning can move from its description towards the intents that it served. */
  experience: 6,
  /** After this many intents it has moved half of that way. */
  experienceHalfway: 8,
  /** A terse tool is understood by what its server's other tools are about. */
  server: 0.15,
  words: 0.28,
  /** The lexical score at which words count for half their weight. */
  wordsHalfway: 3,
  popularity: 0.01,
};

const termsOf = (text: string): string[] => searchWordsOf(text).map(({ term }) => term);

export interface RankedTool {
  readonly id: string;
  readonly text: string;
  readonly vector?: Float32Array | undefined;
}

export interface Query {
  readonly intent: string;
  readonly vector?: Float32Array | undefined;
}

/** An intent, and the tools that served it. */
interface Example extends Query {
  readonly tools: readonly string[];
}

export interface Evidence {
  /** The intent, or the part of one, that this is evidence for. */
  readonly intent: string;
  /** The cosine with its description, and with its meaning as use has shaped it. */
  readonly described: number | undefined;
  readonly meaning: number | undefined;
  /** The intent's words that its description, or an intent that it served, holds too. */
  readonly words: readonly string[];
  /** The share of the intent's words that those are. */
  readonly coverage: number;
  readonly uses: number;
}

interface Entry {
  readonly server: string;
  described: Float32Array | undefined;
  intentSum?: Float32Array;
  intents: number;
  uses: number;
  meaning?: Float32Array | undefined;
}

/** Scores tools for an intent by meaning, by words and by past use. It has no I/O, and learns one example at a time. */
export class Ranker {
  readonly ids: readonly string[];
  readonly #indexes: ReadonlyMap<string, number>;
  readonly #entries: Entry[];
  readonly #lexical: LexicalIndex;
  #serverMeanings: Map<string, Float32Array> | undefined;

  constructor(tools: readonly RankedTool[]) {
    this.ids = tools.map(({ id }) => id);
    this.#indexes = new Map(this.ids.map((id, index) => [id, index]));
    this.#entries = tools.map(({ id, vector }) => ({
      server: pathOfTool(id)[0]!,
      described: vector,
      intents: 0,
      uses: 0,
    }));
    this.#lexical = new LexicalIndex(tools.length);
    tools.forEach(({ text }, index) => this.#lexical.add(index, termsOf(text)));
  }

  learn({ intent, vector, tools }: Example): void {
    const terms = termsOf(intent);
    for (const [index, entry] of this.#known(tools)) {
      this.#lexical.add(index, terms);
      entry.uses++;
    }
    if (vector) this.learnMeaning(tools, vector);
  }

  /** For an example that was learned before its vector was ready. */
  learnMeaning(tools: readonly string[], vector: Float32Array): void {
    for (const [, entry] of this.#known(tools)) {
      addScaled32((entry.intentSum ??= new Float32Array(vector.length)), 1, vector);
      entry.intents++;
      entry.meaning = undefined;
    }
  }

  describe(id: string, vector: Float32Array): void {
    for (const [, entry] of this.#known([id]))
      Object.assign(entry, { described: vector, meaning: undefined });
    this.#serverMeanings = undefined;
  }

  /** In the order of `ids`. With `near`, the cosine is worked out only for those tools and for any that share a word. */
  score({ intent, vector }: Query, near?: ReadonlySet<string>): Float64Array {
    const lexical = this.#lexical.score(new Set(termsOf(intent)));
    const words = lexical.map((matched) => matched / (matched + WEIGHTS.wordsHalfway));
    if (!vector) return words;
    this.#serverMeanings ??= serverMeaningsOf(this.#entries);
    const servers = new Map(
      [...this.#serverMeanings].map(([name, meaning]) => [name, dot32(meaning, vector)]),
    );
    return words.map((matched, index) => {
      if (near && matched === 0 && !near.has(this.ids[index]!)) return 0;
      const entry = this.#entries[index]!;
      const meaning = meaningOf(entry);
      return (
        WEIGHTS.meaning * (meaning ? dot32(meaning, vector) : 0) +
        WEIGHTS.server * (servers.get(entry.server) ?? 0) +
        WEIGHTS.words * matched +
        WEIGHTS.popularity * Math.log1p(entry.uses)
      );
    });
  }

  /** Gives the way to ask what each tool's score rests on. */
  explain({ intent, vector }: Query): (id: string) => Evidence {
    const words = [...new Map(searchWordsOf(intent).map(({ term, text }) => [term, text]))];
    return (id) => {
      const index = this.#indexes.get(id) ?? -1;
      const entry = this.#entries[index];
      const meaning = entry && meaningOf(entry);
      const shared = words.filter(([term]) => this.#lexical.has(index, term)).map(([, text]) => text);
      return {
        intent,
        described: vector && entry?.described && dot32(entry.described, vector),
        meaning: vector && meaning && dot32(meaning, vector),
        words: shared,
        coverage: shared.length / Math.max(words.length, 1),
        uses: entry?.uses ?? 0,
      };
    };
  }

  #known(tools: readonly string[]): [number, Entry][] {
    return tools.flatMap((id): [number, Entry][] => {
      const index = this.#indexes.get(id);
      return index === undefined ? [] : [[index, this.#entries[index]!]];
    });
  }
}

function serverMeaningsOf(entries: readonly Entry[]): Map<string, Float32Array> {
  const sums = new Map<string, Float32Array>();
  for (const { server, described } of entries) {
    if (!described) continue;
    const sum = sums.get(server);
    if (sum) addScaled32(sum, 1, described);
    else sums.set(server, described.slice());
  }
  return new Map([...sums].map(([server, sum]) => [server, unit(sum)]));
}

function meaningOf(entry: Entry): Float32Array | undefined {
  const { described, intentSum, intents } = entry;
  if (!intentSum) return described;
  if (!entry.meaning) {
    const blend = described?.slice() ?? new Float32Array(intentSum.length);
    addScaled32(blend, WEIGHTS.experience / (intents + WEIGHTS.experienceHalfway), intentSum);
    entry.meaning = unit(blend);
  }
  return entry.meaning;
}
