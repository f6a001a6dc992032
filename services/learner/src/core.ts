import { controlTopics, type RebuildReport, type RunRef, type Trace } from "@reprise/contracts";
import { deletedTenantError, isDeletedState } from "@reprise/control";
import { announceErasure, type ServiceContext } from "@reprise/platform/context";
import { Background } from "./background.ts";
import { Curator } from "./capabilities/curator.ts";
import { eraseCapabilitiesOf, repeatErasure } from "./capabilities/erasure.ts";
import { Library } from "./capabilities/library.ts";
import { shelfView, type ShelfView } from "./capabilities/shelf.ts";
import { Database } from "./database/database.ts";
import { Discovery } from "./discovery/discovery.ts";
import { Embedder } from "./embedding/embedder.ts";
import { embeddingSettings } from "./embedding/model-profile.ts";
import { VectorStore } from "./embedding/vector-store.ts";
import type { Extension } from "./extension.ts";
import { Episodes } from "./history/episodes.ts";
import { History, type HistoryEvent } from "./history/history.ts";
import { Projector } from "./history/projector.ts";
import { Indexer } from "./memory/indexer.ts";
import { Memories } from "./memory/memories.ts";
import type { Memory } from "./memory/memory.ts";
import { ProgramReader } from "./programs/program-reader.ts";
import { Training } from "./training.ts";

/** Traces that come close together are projected together. */
const LEARNING_DELAY_MS = 300;
const INDEXING_DELAY_MS = 1000;
/** A command that ends sooner than this, and searches for nothing, never loads the model. */
const WARM_UP_AFTER_MS = 10_000;

export const LEARNER: unique symbol = Symbol("LearnerCore");

export interface LearnerOptions {
  /** PostgreSQL with pgvector. Without it, PGlite in the data folder. */
  readonly databaseUrl?: string | undefined;
}

/** Puts the learner's parts together, and decides when each does its work. */
export class LearnerCore {
  readonly context: ServiceContext;
  readonly database: Database;
  readonly embedder: Embedder;
  readonly episodes: Episodes;
  readonly memories: Memories;
  readonly discovery: Discovery;
  readonly library: Library;
  readonly training: Training;

  readonly #reader = new ProgramReader();
  readonly #shelf: ShelfView;
  readonly #curator: Curator;
  readonly #history: History;
  readonly #projector: Projector;
  readonly #indexer: Indexer;
  readonly #learning: Background;
  readonly #indexing: Background;
  readonly #extensions: Extension[] = [];
  readonly #stopListening: () => void;
  #isWarm = false;
  #warmUp: NodeJS.Timeout | undefined;

  constructor(context: ServiceContext, options: LearnerOptions) {
    const { bus, config, control, dataDir, deletions } = context;
    const logger = context.logger.child({ service: "learner" });
    this.context = context;
    const checkOpen = async (tenant: string): Promise<void> => {
      if (await this.#isGone(tenant)) throw deletedTenantError(tenant);
    };
    this.database = new Database({ url: options.databaseUrl, dataDir, logger, checkOpen });
    this.embedder = new Embedder(embeddingSettings(config), logger);
    const { database, embedder } = this;
    const vectors = new VectorStore(database, embedder.model);
    const history = new History(bus.streams);
    const projector = new Projector(database, history, deletions, (trace) => this.#reader.study(trace));
    const episodes = new Episodes(database);
    const memories = new Memories({ control, database, history, projector, episodes });
    const indexer = new Indexer(embedder, vectors, memories);
    const shelf = shelfView(bus.streams, deletions.isDeleted);
    const curator = new Curator({ context, database, embedder, indexer, memories, shelf });
    this.episodes = episodes;
    this.memories = memories;
    this.#history = history;
    this.#projector = projector;
    this.#indexer = indexer;
    this.#shelf = shelf;
    this.#curator = curator;
    this.library = new Library({ context, curator, memories, reader: this.#reader, shelf });
    const onSearch = (memory: Memory): void => this.#warm(memory.tenant);
    const extensions = this.#extensions;
    this.discovery = new Discovery({ logger, memories, indexer, embedder, vectors, extensions, onSearch });
    this.training = new Training(bus.records, logger, (tenant) => this.#train(tenant));
    this.#learning = new Background({ delayMs: LEARNING_DELAY_MS, logger }, (tenant) => this.#learn(tenant));
    this.#indexing = new Background({ delayMs: INDEXING_DELAY_MS, logger }, (tenant) => this.#index(tenant));
    this.#stopListening = control.catalogue.onChange((tenant) => {
      if (memories.has(tenant)) this.#learning.schedule(tenant);
    });
  }

  extend(extension: Extension): void {
    this.#extensions.push(extension);
  }

  /** Nothing is opened yet: the database and the model wait for their first use, or for a quiet moment. */
  start(): void {
    const warmUp = async (): Promise<void> => {
      this.#isWarm = true;
      for (const tenant of await this.#tenants()) this.#learning.schedule(tenant);
    };
    // If the log cannot be read now, each tenant catches up at its next trace or query.
    this.#warmUp = setTimeout(() => void warmUp().catch(() => {}), WARM_UP_AFTER_MS).unref();
  }

  /** Durable once it resolves, whatever the state of the database. */
  async record(tenant: string, event: HistoryEvent, dedupeId?: string): Promise<void> {
    await this.#history.append(tenant, event, dedupeId);
    this.#learning.schedule(tenant);
  }

  async recordRun(tenant: string, trace: Trace): Promise<void> {
    await this.record(tenant, { type: "run.traced", trace }, trace.run);
    await repeatErasure(this.context, { tenant, run: trace.run });
  }

  /** Counts and weights cannot give one run back, so all is learned again without it. */
  async erase(ref: RunRef): Promise<void> {
    const { tenant } = ref;
    const { streams, storage } = this.context.bus;
    await this.#history.erase(ref);
    try {
      await this.#projector.reset(tenant);
      this.forget(tenant);
    } finally {
      // After the reset, so that the run is not promoted again, but also while the database is away.
      await eraseCapabilitiesOf(ref, this.#shelf, streams);
      announceErasure(this.context, tenant);
    }
    await Promise.all([storage.scrub(), this.database.scrub()]);
    await this.training.request(tenant);
  }

  forget(tenant: string): void {
    this.memories.forget(tenant);
    this.#reader.forget();
  }

  /** Resolves once the tables are whole again, apart from vectors and weights, which training then restores. */
  async rebuild(tenant: string, everyTenant: boolean): Promise<RebuildReport> {
    const tenants = [];
    for (const id of new Set([tenant, ...(everyTenant ? await this.#tenants() : [])])) {
      await this.#projector.reset(id);
      const { position } = await this.#projector.catchUp(id);
      this.memories.distrust(id);
      await this.training.request(id);
      tenants.push({ id, traces: position });
    }
    return { tenants };
  }

  async stop(): Promise<void> {
    clearTimeout(this.#warmUp);
    this.#stopListening();
    await Promise.all([
      this.training.stop(),
      this.#learning.stop(),
      this.#indexing.stop(),
      ...this.#extensions.map((extension) => extension.stop?.()),
      this.embedder.stop(),
      this.#reader.stop(),
      this.database.close(),
    ]);
    await this.#shelf.close();
  }

  async #tenants(): Promise<string[]> {
    const listed = await this.context.bus.streams.tenants(controlTopics.catalogue.topic);
    return [...new Set([...(await this.#history.tenants()), ...listed])].sort();
  }

  async #isGone(tenant: string): Promise<boolean> {
    return isDeletedState(await this.context.deletions.deletionOf(tenant));
  }

  #warm(tenant: string): void {
    this.#isWarm = true;
    this.#indexing.schedule(tenant);
  }

  async #learn(tenant: string): Promise<void> {
    if (await this.#isGone(tenant)) return;
    await this.#curator.curate(tenant);
    this.#indexing.schedule(tenant);
  }

  async #index(tenant: string): Promise<void> {
    if (await this.#isGone(tenant)) return;
    await this.memories.analyzed(tenant);
    if (this.#isWarm) await this.#indexer.index(tenant);
  }

  async #train(tenant: string): Promise<string | undefined> {
    this.#isWarm = true;
    this.embedder.retryNow();
    this.memories.distrust(tenant);
    await this.#indexer.index(tenant);
    await this.#curator.reconsider(await this.memories.of(tenant));
    const memory = await this.memories.analyzed(tenant);
    for (const extension of this.#extensions) await extension.train?.(memory);
    return this.embedder.problem;
  }
}
