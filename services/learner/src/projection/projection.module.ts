import { Module } from "@nestjs/common";
import { provide, setting, shared, type Token, token } from "@reprise/platform/nest";
import { Database } from "../database/database.ts";
import { Embedder } from "../embedding/embedder.ts";
import { VectorStore } from "../embedding/vector-store.ts";
import { ProgramGeneralizer } from "../programs/program-generalizer.ts";
import { EpisodeStore } from "./episode-store.ts";
import { History } from "./history.ts";
import { Indexer } from "./indexer.ts";
import { Projector } from "./projector.ts";
import { TenantViews } from "./tenant-views.ts";

export const DATABASE_URL: Token<string | undefined> = token("learner.databaseUrl");

const providers = [
  provide(Database, {
    url: DATABASE_URL,
    dataDir: shared("dataDir"),
    logger: shared("logger"),
    deletions: shared("deletions"),
  }),
  provide(Embedder, { learning: setting("learning"), file: setting("file"), logger: shared("logger") }),
  provide(VectorStore, { database: Database, embedder: Embedder }),
  provide(History, { bus: shared("bus") }),
  ProgramGeneralizer,
  provide(Projector, {
    database: Database,
    history: History,
    deletions: shared("deletions"),
    generalizer: ProgramGeneralizer,
  }),
  provide(EpisodeStore, { database: Database }),
  provide(TenantViews, {
    control: shared("control"),
    database: Database,
    history: History,
    projector: Projector,
    episodes: EpisodeStore,
  }),
  provide(Indexer, { embedder: Embedder, vectors: VectorStore, views: TenantViews }),
];

/** The history on the log, and the read models that are made from it: tables, vectors and each tenant's view. */
@Module({ providers, exports: providers })
export class ProjectionModule {}
