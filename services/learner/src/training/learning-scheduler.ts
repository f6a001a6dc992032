import { type Control, type Deletions, isDeletedState } from "@reprise/control";
import type { Logger } from "@reprise/platform/logging";
import type { CapabilityChecks } from "../capabilities/capability-checks.ts";
import type { ClusterPromoter } from "../capabilities/cluster-promoter.ts";
import type { Promoter } from "../capabilities/promoter.ts";
import { DebouncedJobs } from "../jobs/debounced-jobs.ts";
import type { History } from "../projection/history.ts";
import type { Indexer } from "../projection/indexer.ts";
import type { TenantViews } from "../projection/tenant-views.ts";

/** Traces that come close together are projected together. */
const LEARNING_DELAY_MS = 300;
const INDEXING_DELAY_MS = 1000;
/** A command that ends sooner than this, and searches for nothing, never loads the model. */
const WARM_UP_AFTER_MS = 10_000;

interface Dependencies {
  readonly control: Control;
  readonly deletions: Deletions;
  readonly logger: Logger;
  readonly history: History;
  readonly views: TenantViews;
  readonly indexer: Indexer;
  readonly promoter: Promoter;
  readonly checks: CapabilityChecks;
  readonly clusters: ClusterPromoter;
}

/** Decides when the work that nobody waits for is done: projection and promotion, and then the graph, its clusters and the vectors. */
export class LearningScheduler {
  readonly #history: History;
  readonly #learning: DebouncedJobs;
  readonly #indexing: DebouncedJobs;
  readonly #stopListening: () => void;
  #mayEmbed = false;
  #warmUp: NodeJS.Timeout | undefined;

  constructor({
    control,
    deletions,
    logger,
    history,
    views,
    indexer,
    promoter,
    clusters,
    checks,
  }: Dependencies) {
    this.#history = history;
    this.#learning = new DebouncedJobs({ delayMs: LEARNING_DELAY_MS, logger }, async (tenant) => {
      if (isDeletedState(await deletions.deletionOf(tenant))) return;
      await promoter.reconcile(tenant);
      this.#indexing.schedule(tenant);
    });
    this.#indexing = new DebouncedJobs({ delayMs: INDEXING_DELAY_MS, logger }, async (tenant) => {
      if (isDeletedState(await deletions.deletionOf(tenant))) return;
      await clusters.reconcile(tenant);
      if (this.#mayEmbed) await indexer.index(tenant);
    });
    this.#stopListening = control.catalogue.onChange((tenant) => {
      if (views.has(tenant)) this.learnSoon(tenant);
      // Checks need no database. If this fails, they are asked for at the tenant's next trace.
      else void checks.requestDue(tenant).catch(() => {});
    });
  }

  /** Nothing is opened yet: the database and the model wait for their first use, or for a quiet moment. */
  start(): void {
    const warmUp = async (): Promise<void> => {
      this.enableEmbedding();
      for (const tenant of await this.#history.tenants()) this.learnSoon(tenant);
    };
    // If the log cannot be read now, each tenant catches up at its next trace or query.
    this.#warmUp = setTimeout(() => void warmUp().catch(() => {}), WARM_UP_AFTER_MS).unref();
  }

  enableEmbedding(): void {
    this.#mayEmbed = true;
  }

  learnSoon(tenant: string): void {
    this.#learning.schedule(tenant);
  }

  /** Fills in, behind a search, whatever it found missing. */
  indexSoon(tenant: string): void {
    this.enableEmbedding();
    this.#indexing.schedule(tenant);
  }

  async stop(): Promise<void> {
    clearTimeout(this.#warmUp);
    this.#stopListening();
    await Promise.all([this.#learning.stop(), this.#indexing.stop()]);
  }
}
