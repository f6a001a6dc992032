import { setImmediate as yieldToOthers } from "node:timers/promises";
import { Controller, Inject, Module } from "@nestjs/common";
import { type LearnerReply, type LearnerRequest, learnerQueries } from "@reprise/contracts";
import { isObservable, observedSchema } from "@reprise/language/shapes";
import { OnQuery } from "@reprise/platform/nest";
import { Database } from "../database/database.ts";
import { ProjectionModule } from "../projection/projection.module.ts";
import { TenantViews } from "../projection/tenant-views.ts";
import { definitionKey, loadShapes } from "./shape-store.ts";

@Controller()
class ShapesController {
  constructor(
    @Inject(TenantViews) private readonly views: TenantViews,
    @Inject(Database) private readonly database: Database,
  ) {}

  @OnQuery(learnerQueries.shapes)
  async shapes({ tenant, tools }: LearnerRequest<"shapes">): LearnerReply<"shapes"> {
    const wanted = tools && new Set(tools);
    // The view leaves out the tools that policy denies.
    const observable = (await this.views.of(tenant)).tools.filter(
      (tool) => (wanted?.has(tool.id) ?? true) && isObservable(tool),
    );
    const byKey = new Map(observable.map((tool) => [definitionKey(tool.id, tool.digest), tool]));
    const stored = await this.database.inTenant(tenant, (db) => loadShapes(db, tenant, [...byKey.keys()]));
    const shapes = [];
    for (const [key, tool] of byKey) {
      const shape = stored.get(key);
      if (!shape) continue;
      shapes.push({ tool: tool.id, schema: observedSchema(shape, tool) });
      await yieldToOthers();
    }
    return { shapes };
  }
}

/** Answers what tools' results have looked like. The projector fills the table. */
@Module({ imports: [ProjectionModule], controllers: [ShapesController] })
export class ShapesModule {}
