import { Controller, Inject } from "@nestjs/common";
import {
  handOffs,
  learnerQueries as queries,
  type MessageOf,
  RefusedError,
  type ReplyOf,
  type RequestOf,
} from "@reprise/contracts";
import type { ErasureNotice } from "@reprise/platform/context";
import { OnErasure, OnHandOff, OnQuery } from "@reprise/platform/nest";
import { LEARNER, type LearnerCore } from "./core.ts";
import { graphView } from "./graph/graph-view.ts";
import { withIds } from "./history/lessons.ts";

type Queries = typeof queries;
export type Request<Name extends keyof Queries> = RequestOf<Queries[Name]>;
export type Reply<Name extends keyof Queries> = Promise<ReplyOf<Queries[Name]>>;

@Controller()
export class LearnerController {
  readonly #core: LearnerCore;

  constructor(@Inject(LEARNER) core: LearnerCore) {
    this.#core = core;
  }

  @OnHandOff(handOffs.traceEmitted, { concurrency: 64 })
  onTrace({ tenant, trace }: MessageOf<typeof handOffs.traceEmitted>): Promise<void> {
    return this.#core.recordRun(tenant, trace);
  }

  @OnHandOff(handOffs.traceErased, { concurrency: 2 })
  onRunErased(ref: MessageOf<typeof handOffs.traceErased>): Promise<void> {
    return this.#core.erase(ref);
  }

  @OnHandOff(handOffs.tenantDeleted, { concurrency: 2 })
  async onTenantDeleted({ doomed }: MessageOf<typeof handOffs.tenantDeleted>): Promise<void> {
    await this.#core.database.removeTenant(doomed);
    this.#core.forget(doomed);
  }

  @OnErasure()
  async forget({ tenant }: ErasureNotice): Promise<void> {
    this.#core.forget(tenant);
  }

  @OnQuery(queries.importTraces)
  async importTraces({ tenant, traces }: Request<"importTraces">): Reply<"importTraces"> {
    if (traces.length > 0)
      await this.#core.record(tenant, { type: "traces.imported", traces: withIds(traces) });
    return { accepted: traces.length };
  }

  @OnQuery(queries.discover)
  discover({ tenant, intent, limit }: Request<"discover">): Reply<"discover"> {
    return this.#core.discovery.discover(tenant, intent, limit);
  }

  @OnQuery(queries.train)
  train({ tenant }: Request<"train">): Reply<"train"> {
    return this.#core.training.request(tenant);
  }

  @OnQuery(queries.trainingStatus)
  trainingStatus({ tenant }: Request<"trainingStatus">): Reply<"trainingStatus"> {
    return this.#core.training.status(tenant);
  }

  @OnQuery(queries.rebuild)
  rebuild({ tenant, everyTenant }: Request<"rebuild">): Reply<"rebuild"> {
    return this.#core.rebuild(tenant, everyTenant);
  }

  @OnQuery(queries.graph)
  async graph({ tenant }: Request<"graph">): Reply<"graph"> {
    return graphView(await this.#core.memories.analyzed(tenant));
  }

  @OnQuery(queries.path)
  async path({ tenant, from, to }: Request<"path">): Reply<"path"> {
    return { path: (await this.#core.memories.analyzed(tenant)).graph.path(from, to) };
  }

  @OnQuery(queries.setEdge)
  async setEdge({ tenant, from, to, present }: Request<"setEdge">): Reply<"setEdge"> {
    if (present) {
      const memory = await this.#core.memories.stale(tenant);
      const unknown = [from, to].find((tool) => !memory.offers(tool));
      if (unknown !== undefined) throw new RefusedError("not_found", `There is no tool "${unknown}".`);
      if (from === to) throw new RefusedError("invalid_request", "An edge joins two different tools.");
    }
    await this.#core.record(tenant, { type: present ? "edge.declared" : "edge.withdrawn", from, to });
    return {};
  }
}
