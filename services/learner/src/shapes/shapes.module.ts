import { setImmediate as yieldToOthers } from "node:timers/promises";
import { Controller, Inject, Module } from "@nestjs/common";
import { type LearnerReply, type LearnerRequest, learnerQueries } from "@reprise/contracts";
import { isObservable, observedSchema, type Shape } from "@reprise/language/shapes";
import { OnQuery } from "@reprise/platform/nest";
import { warningsFor } from "../pitfalls/warnings.ts";
import { ProjectionModule } from "../projection/projection.module.ts";
import { TenantViews } from "../projection/tenant-views.ts";
import { definitionKey } from "./shape-store.ts";

/** For an asker that names no time. */
const PATIENT_WAIT_MS = 60_000;

@Controller()
class ShapesController {
  constructor(@Inject(TenantViews) private readonly views: TenantViews) {}

  @OnQuery(learnerQueries.shapes)
  async shapes({ tenant, tools, waitMs, withWarnings }: LearnerRequest<"shapes">): LearnerReply<"shapes"> {
    if (!(await this.views.hasHistory(tenant))) return { shapes: [] };
    const freshness = { waitMs: waitMs ?? PATIENT_WAIT_MS, mayLag: waitMs !== undefined };
    const view = (await this.views.recent(tenant, freshness)) ?? (await this.views.cached(tenant));
    const wanted = tools && new Set(tools);
    // The view leaves out the tools that policy denies.
    const observable = view.tools.filter((tool) => (wanted?.has(tool.id) ?? true) && isObservable(tool));
    const shapes = [];
    for (const tool of observable) {
      const shape = view.shapes.get(definitionKey(tool.id, tool.digest));
      if (!shape) continue;
      shapes.push({ tool: tool.id, schema: observedSchema(JSON.parse(shape) as Shape, tool) });
      await yieldToOthers();
    }
    if (!withWarnings) return { shapes };
    const warnings = (tools ?? []).map((tool) => ({ tool, lines: warningsFor(tool, view) }));
    return { shapes, warnings: warnings.filter(({ lines }) => lines.length > 0) };
  }
}

/** Answers what tools' results have looked like. The projector fills the table. */
@Module({ imports: [ProjectionModule], controllers: [ShapesController] })
export class ShapesModule {}
