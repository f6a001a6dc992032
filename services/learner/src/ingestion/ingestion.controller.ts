import { Controller, Inject } from "@nestjs/common";
import {
  handOffs,
  type LearnerReply as Reply,
  type LearnerRequest as Request,
  learnerQueries as queries,
  type MessageOf,
} from "@reprise/contracts";
import type { ErasureNotice } from "@reprise/platform/context";
import { OnErasure, OnHandOff, OnQuery } from "@reprise/platform/nest";
import { withIds } from "../episodes/extraction.ts";
import { Ingestion } from "./ingestion.ts";

@Controller()
export class IngestionController {
  constructor(@Inject(Ingestion) private readonly ingestion: Ingestion) {}

  @OnHandOff(handOffs.traceEmitted, { concurrency: 64 })
  onTrace({ tenant, trace }: MessageOf<typeof handOffs.traceEmitted>): Promise<void> {
    return this.ingestion.recordRun(tenant, trace);
  }

  @OnHandOff(handOffs.traceErased, { concurrency: 2 })
  onRunErased(ref: MessageOf<typeof handOffs.traceErased>): Promise<void> {
    return this.ingestion.eraseRun(ref);
  }

  @OnHandOff(handOffs.tracesExpired, { concurrency: 2 })
  onExpiry({ tenant, before }: MessageOf<typeof handOffs.tracesExpired>): Promise<void> {
    return this.ingestion.expire(tenant, before);
  }

  @OnHandOff(handOffs.tenantDeleted, { concurrency: 2 })
  onTenantDeleted(message: MessageOf<typeof handOffs.tenantDeleted>): Promise<void> {
    return this.ingestion.removeTenant(message.doomed);
  }

  @OnErasure()
  async onErasure({ tenant }: ErasureNotice): Promise<void> {
    this.ingestion.evict(tenant);
  }

  @OnQuery(queries.importTraces)
  async importTraces({ tenant, traces }: Request<"importTraces">): Reply<"importTraces"> {
    if (traces.length > 0)
      await this.ingestion.record(tenant, { type: "traces.imported", traces: await withIds(traces) });
    return { accepted: traces.length };
  }

  @OnQuery(queries.eraseImports)
  async eraseImports({ tenant, ids }: Request<"eraseImports">): Reply<"eraseImports"> {
    return { erased: await this.ingestion.eraseImports(tenant, ids) };
  }

  @OnQuery(queries.rebuild)
  rebuild({ tenant, everyTenant }: Request<"rebuild">): Reply<"rebuild"> {
    return this.ingestion.rebuild(tenant, everyTenant);
  }

  @OnQuery(queries.setEdge)
  async setEdge({ tenant, from, to, present }: Request<"setEdge">): Reply<"setEdge"> {
    if (present) await this.ingestion.declareEdge(tenant, from, to);
    else await this.ingestion.record(tenant, { type: "edge.withdrawn", from, to });
    return {};
  }
}
