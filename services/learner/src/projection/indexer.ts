import { within } from "@reprise/util/waiting";
import type { Embedder } from "../embedding/embedder.ts";
import { embedToolTexts } from "../embedding/tool-vectors.ts";
import type { VectorKind, VectorStore } from "../embedding/vector-store.ts";
import { CoalescedJobs } from "../jobs/coalesced-jobs.ts";
import { digest } from "../text/digest.ts";
import { topicOf } from "../text/topic.ts";
import type { TenantView } from "./tenant-view.ts";
import type { TenantViews } from "./tenant-views.ts";

const LOADED_AT_ONCE = 500;
/** Few enough that a query never waits long behind their insertion into the index. */
const EMBEDDED_AT_ONCE = 16;

interface Dependencies {
  readonly embedder: Embedder;
  readonly vectors: VectorStore;
  readonly views: TenantViews;
}

/** Gives a view the vectors that it lacks: from the table where they are stored, else from the model. */
export class Indexer {
  readonly #deps: Dependencies;
  readonly #jobs: Record<VectorKind, CoalescedJobs<void>> = {
    tool: new CoalescedJobs(async (tenant) => this.#indexTools(await this.#deps.views.of(tenant))),
    intent: new CoalescedJobs(async (tenant) => this.#fillAll(await this.#deps.views.of(tenant), "intent")),
  };
  readonly #toolsBegunAt = new Map<string, number>();

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Ends early when there is no model to be had. */
  async index(tenant: string): Promise<void> {
    if (!this.#deps.embedder.isWorthTrying) return;
    await this.#jobs.tool.run(tenant);
    await this.#jobs.intent.run(tenant);
  }

  /** What a search waits for: the capabilities, the latest examples, and the tools until `toolsWaitMs` after their embedding began. */
  async prepare(view: TenantView, toolsWaitMs: number): Promise<void> {
    if (!this.#deps.embedder.isWorthTrying) return;
    const { tenant, unembedded, capabilities } = view;
    if (unembedded.tool.size > 0) {
      const waitedMs = Date.now() - (this.#toolsBegunAt.get(tenant) ?? Date.now());
      await within(this.#jobs.tool.run(tenant), toolsWaitMs - waitedMs);
    }
    const topics = capabilities.map(({ intent }) => topicOf(intent));
    await this.embedIntents(view, [...topics, ...view.programs.topics.slice(0, EMBEDDED_AT_ONCE)]);
  }

  /** For a few intents that cannot wait for the rest. */
  async embedIntents(view: TenantView, intents: readonly string[]): Promise<void> {
    if (!this.#deps.embedder.isWorthTrying) return;
    const missing = intents.filter((intent) => !view.vectorOf(intent)).map(digest);
    await this.#fill(view, "intent", [...new Set(missing)]);
  }

  async #indexTools(view: TenantView): Promise<void> {
    if (view.unembedded.tool.size === 0) return;
    this.#toolsBegunAt.set(view.tenant, Date.now());
    try {
      await this.#fillAll(view, "tool");
      await this.#deps.vectors.keepOnlyTools(view.tenant, [...view.toolsByDigest.keys()]);
    } finally {
      this.#toolsBegunAt.delete(view.tenant);
    }
  }

  #fillAll(view: TenantView, kind: VectorKind): Promise<void> {
    return this.#fill(view, kind, [...view.unembedded[kind].keys()]);
  }

  async #fill(view: TenantView, kind: VectorKind, digests: readonly string[]): Promise<void> {
    const { tenant } = view;
    const wanted = view.unembedded[kind];
    const add = (vectors: Map<string, Float32Array>): void =>
      vectors.forEach((vector, key) => view.addVector(kind, key, vector));
    for (let i = 0; i < digests.length; i += LOADED_AT_ONCE) {
      add(await this.#deps.vectors.load(tenant, kind, digests.slice(i, i + LOADED_AT_ONCE)));
    }
    const embed = (texts: readonly string[]): Promise<Float32Array[] | undefined> =>
      this.#deps.embedder.embed(texts, "bulk");
    const missing = digests.filter((key) => wanted.has(key));
    for (let i = 0; i < missing.length; i += EMBEDDED_AT_ONCE) {
      const keys = missing.slice(i, i + EMBEDDED_AT_ONCE).filter((key) => wanted.has(key));
      if (keys.length === 0) continue;
      const texts = keys.map((key) => wanted.get(key) ?? "");
      const vectors = await (kind === "tool" ? embedToolTexts(texts, embed) : embed(texts));
      if (!vectors) return;
      const fresh = new Map(keys.map((key, index) => [key, vectors[index]!]));
      await this.#deps.vectors.save(tenant, kind, fresh, kind === "intent" ? view.generation : undefined);
      add(fresh);
    }
  }
}
