// The `result_shapes` table: for each definition of a tool, the shape of the results that it has given.
import type { TracedCall } from "@reprise/contracts";
import { addResult, type Shape } from "@reprise/language/shapes";
import type { Json } from "@reprise/util/json";
import { sql } from "kysely";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import type { TenantTransaction } from "../database/schema.ts";
import { toStored } from "../database/stored-text.ts";

const RESULTS_A_TOOL_MAX = 10;
const TOOLS_A_RUN_MAX = 100;

/** What one run had from one definition of a tool. */
export interface ToolResults {
  readonly definition: string;
  readonly results: readonly Json[];
}

export function definitionKey(tool: string, digest: string): string {
  return toStored(`${tool} ${digest}`);
}

/** The latest results count, since a run that failed stumbled over one of those. */
export function toolResultsOf(
  calls: readonly Pick<TracedCall, "tool" | "toolDigest" | "result" | "sample">[],
): ToolResults[] {
  const seen = calls.flatMap(({ tool, toolDigest, result, sample }) => {
    const value = sample ?? result;
    return toolDigest === undefined || value === undefined
      ? []
      : [{ key: definitionKey(tool, toolDigest), value }];
  });
  return [...Map.groupBy(seen, ({ key }) => key)].slice(-TOOLS_A_RUN_MAX).map(([definition, same]) => ({
    definition,
    results: same.slice(-RESULTS_A_TOOL_MAX).map(({ value }) => value),
  }));
}

/** As JSON text, by definition. Without `tools`, those of every tool. */
export async function loadShapesOfTools(
  db: TenantTransaction,
  tenant: string,
  tools?: readonly string[],
): Promise<{ definition: string; shape: string }[]> {
  const all = db.selectFrom("result_shapes").select(["definition", "shape"]).where("tenant", "=", tenant);
  if (!tools) return all.execute();
  const prefixes = tools.map((tool) => definitionKey(tool, ""));
  return all.where(sql<boolean>`definition ^@ any(${prefixes}::text[])`).execute();
}

async function loadShapes(
  db: TenantTransaction,
  tenant: string,
  definitions: readonly string[],
): Promise<Map<string, Shape>> {
  if (definitions.length === 0) return new Map();
  const rows = await db
    .selectFrom("result_shapes")
    .select(["definition", "shape"])
    .where("tenant", "=", tenant)
    .where(({ eb, fn, val }) => eb("definition", "=", fn.any(val([...definitions]))))
    .execute();
  return new Map(rows.map(({ definition, shape }) => [definition, JSON.parse(shape) as Shape]));
}

/** Results are added one by one, in order, so the shapes do not depend on how the history was batched. */
export async function addToShapes(
  db: TenantTransaction,
  tenant: string,
  seen: readonly ToolResults[],
): Promise<void> {
  if (seen.length === 0) return;
  const shapes = await loadShapes(
    db,
    tenant,
    seen.map(({ definition }) => definition),
  );
  for (const { definition, results } of seen) {
    shapes.set(definition, results.reduce(addResult, shapes.get(definition) ?? {}));
    await yieldToOthers();
  }
  await db
    .insertInto("result_shapes")
    .values([...shapes].map(([definition, shape]) => ({ tenant, definition, shape: JSON.stringify(shape) })))
    .onConflict((conflict) =>
      conflict.columns(["tenant", "definition"]).doUpdateSet(({ ref }) => ({ shape: ref("excluded.shape") })),
    )
    .execute();
}
