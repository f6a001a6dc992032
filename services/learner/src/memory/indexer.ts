import { within } from "@reprise/util/waiting";
import { Coalesced } from "../coalesced.ts";
import { digest } from "../digest.ts";
import type { Embedder } from "../embedding/embedder.ts";
import type { VectorKind, VectorStore } from "../embedding/vector-store.ts";
import type { Memories } from "./memories.ts";
import type { Memory } from "./memory.ts";

const LOADED_AT_ONCE = 500;
/** Few enough that a query never waits long behind their insertion into the index. */
const EMBEDDED_AT_ONCE = 16;
/** How long after a tenant's tools began to be embedded a search still waits for them. */
const TOOLS_WAIT_MS = 15_000;

/** Gives a memory the vectors that it lacks: from the table where they are stored, else from the model. */
export class Indexer {
  readonly #embedder: Embedder;
  readonly #store: VectorStore;
  readonly #jobs: Record<VectorKind, Coalesced<void>>;
  readonly #toolsBegunAt = new Map<string, number>();

  constructor(embedder: Embedder, store: VectorStore, memories: Memories) {
    this.#embedder = embedder;
    this.#store = store;
    this.#jobs = {
      tool: new Coalesced(async (tenant) => this.#indexTools(await memories.of(tenant))),
      intent: new Coalesced(async (tenant) => this.#fillAll(await memories.of(tenant), "intent")),
    };
  }

  /** Ends early when there is no model to be had. */
  async index(tenant: string): Promise<void> {
    if (!this.#embedder.isWorthTrying) return;
    await this.#jobs.tool.run(tenant);
    await this.#jobs.intent.run(tenant);
  }

  /** What a search waits for: the tools, unless they take long, and the capabilities. */
  async prepare(memory: Memory): Promise<void> {
    if (!this.#embedder.isWorthTrying) return;
    const { tenant, unembedded, capabilities } = memory;
    if (unembedded.tool.size > 0) {
      const waitedMs = Date.now() - (this.#toolsBegunAt.get(tenant) ?? Date.now());
      await within(this.#jobs.tool.run(tenant), TOOLS_WAIT_MS - waitedMs);
    }
    const intents = capabilities.map(({ intent }) => intent);
    await this.embedIntents(memory, intents);
  }

  /** For a few intents that cannot wait for the rest. */
  async embedIntents(memory: Memory, intents: readonly string[]): Promise<void> {
    if (!this.#embedder.isWorthTrying) return;
    const missing = intents.filter((intent) => !memory.vectorOf(intent)).map(digest);
    await this.#fill(memory, "intent", [...new Set(missing)]);
  }

  async #indexTools(memory: Memory): Promise<void> {
    if (memory.unembedded.tool.size === 0) return;
    this.#toolsBegunAt.set(memory.tenant, Date.now());
    try {
      await this.#fillAll(memory, "tool");
      await this.#store.keepOnlyTools(memory.tenant, [...memory.toolsByDigest.keys()]);
    } finally {
      this.#toolsBegunAt.delete(memory.tenant);
    }
  }

  #fillAll(memory: Memory, kind: VectorKind): Promise<void> {
    return this.#fill(memory, kind, [...memory.unembedded[kind].keys()]);
  }

  async #fill(memory: Memory, kind: VectorKind, digests: readonly string[]): Promise<void> {
    const { tenant } = memory;
    const wanted = memory.unembedded[kind];
    const add = (vectors: Map<string, Float32Array>): void =>
      vectors.forEach((vector, key) => memory.addVector(kind, key, vector));
    for (let i = 0; i < digests.length; i += LOADED_AT_ONCE) {
      add(await this.#store.load(tenant, kind, digests.slice(i, i + LOADED_AT_ONCE)));
    }
    const missing = digests.filter((key) => wanted.has(key));
    for (let i = 0; i < missing.length; i += EMBEDDED_AT_ONCE) {
      const keys = missing.slice(i, i + EMBEDDED_AT_ONCE).filter((key) => wanted.has(key));
      if (keys.length === 0) continue;
      const texts = keys.map((key) => wanted.get(key) ?? "");
      const vectors = await this.#embedder.embed(texts, "bulk");
      if (!vectors) return;
      const fresh = new Map(keys.map((key, index) => [key, vectors[index]!]));
      await this.#store.save(tenant, kind, fresh, kind === "intent" ? memory.generation : undefined);
      add(fresh);
    }
  }
}
