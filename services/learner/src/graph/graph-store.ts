import { TOOL_ID_CHARS_MAX } from "@reprise/contracts";
import { sql } from "kysely";
import type { Tables, TenantTransaction } from "../database/schema.ts";
import { fromStored, toStored } from "../database/stored-text.ts";
import { distinctLinks } from "../episodes/data-flow.ts";
import type { Extraction, Link } from "../episodes/episode.ts";

export type NodeRow = Omit<Tables["graph_nodes"], "tenant">;
type EdgeRow = Omit<Tables["graph_edges"], "tenant">;

export interface StoredGraph {
  readonly nodes: readonly NodeRow[];
  readonly edges: readonly EdgeRow[];
}

/** Keeps a statement under the protocol's limit on parameters. */
const ROWS_A_STATEMENT_MAX = 1000;

/** A longer name would not fit in an index entry. */
const fits = (id: string): boolean => id.length <= TOOL_ID_CHARS_MAX;

function* chunks<Item>(items: readonly Item[]): Iterable<Item[]> {
  for (let i = 0; i < items.length; i += ROWS_A_STATEMENT_MAX) yield items.slice(i, i + ROWS_A_STATEMENT_MAX);
}

/** What these extractions add. A run counts once for a node or an edge, so one long loop does not outweigh many runs. */
export function graphOf(extractions: readonly Extraction[]): StoredGraph {
  const nodes = new Map<string, NodeRow>();
  const edges = new Map<string, EdgeRow>();
  const tally = (
    ids: readonly string[],
    kind: NodeRow["kind"],
    field: Exclude<keyof NodeRow, "id" | "kind">,
  ): void => {
    for (const id of new Set(ids.filter(fits))) {
      const node = nodes.get(id) ?? { id, kind, uses: 0, failures: 0, rejections: 0, skips: 0 };
      nodes.set(id, { ...node, [field]: node[field] + 1 });
    }
  };
  const connect = (links: readonly Link[], kind: EdgeRow["kind"], at: number): void => {
    for (const [from_node, to_node] of links.filter((link) => link.every(fits))) {
      const key = JSON.stringify([from_node, to_node, kind]);
      const { count = 0, last_seen_at = 0 } = edges.get(key) ?? {};
      const seen = { count: count + 1, last_seen_at: Math.max(last_seen_at, Math.round(at)) };
      edges.set(key, { from_node, to_node, kind, source: "learned", ...seen });
    }
  };
  for (const { episode, calls, skipped, operationLinks } of extractions) {
    const toolsThat = (...statuses: string[]): string[] =>
      calls.filter(({ status }) => statuses.includes(status)).map(({ tool }) => tool);
    tally(toolsThat("succeeded", "failed"), "tool", "uses");
    tally(toolsThat("failed"), "tool", "failures");
    tally(toolsThat("rejected"), "tool", "rejections");
    tally(skipped, "tool", "skips");
    tally(episode.operations, "operation", "uses");
    const order = toolsThat("succeeded");
    connect(distinctLinks(order.slice(1).map((tool, i) => [order[i] ?? tool, tool])), "sequence", episode.at);
    connect([...episode.links, ...operationLinks], "data", episode.at);
  }
  return { nodes: [...nodes.values()], edges: [...edges.values()] };
}

export async function addToGraph(db: TenantTransaction, tenant: string, graph: StoredGraph): Promise<void> {
  for (const nodes of chunks(graph.nodes)) {
    await db
      .insertInto("graph_nodes")
      .values(nodes.map((node) => ({ ...node, tenant, id: toStored(node.id) })))
      .onConflict((conflict) =>
        conflict.constraint("graph_nodes_key").doUpdateSet({
          uses: sql`graph_nodes.uses + excluded.uses`,
          failures: sql`graph_nodes.failures + excluded.failures`,
          rejections: sql`graph_nodes.rejections + excluded.rejections`,
          skips: sql`graph_nodes.skips + excluded.skips`,
        }),
      )
      .execute();
  }
  for (const edges of chunks(graph.edges)) {
    await db
      .insertInto("graph_edges")
      .values(
        edges.map((edge) => ({
          ...edge,
          tenant,
          from_node: toStored(edge.from_node),
          to_node: toStored(edge.to_node),
        })),
      )
      .onConflict((conflict) =>
        conflict.constraint("graph_edges_key").doUpdateSet({
          count: sql`graph_edges.count + excluded.count`,
          last_seen_at: sql`greatest(graph_edges.last_seen_at, excluded.last_seen_at)`,
        }),
      )
      .execute();
  }
}

export async function subtractFromGraph(
  db: TenantTransaction,
  tenant: string,
  graph: StoredGraph,
): Promise<void> {
  await addToGraph(db, tenant, {
    nodes: graph.nodes.map(({ uses, failures, rejections, skips, ...node }) => ({
      ...node,
      uses: -uses,
      failures: -failures,
      rejections: -rejections,
      skips: -skips,
    })),
    edges: graph.edges.map((edge) => ({ ...edge, count: -edge.count })),
  });
  await db
    .deleteFrom("graph_nodes")
    .where((eb) => eb.and({ tenant, uses: 0, failures: 0, rejections: 0, skips: 0 }))
    .execute();
  await db
    .deleteFrom("graph_edges")
    .where((eb) => eb.and({ tenant, source: "learned", count: 0 }))
    .execute();
}

export async function removeUserEdge(db: TenantTransaction, tenant: string, [from, to]: Link): Promise<void> {
  await db
    .deleteFrom("graph_edges")
    .where((eb) => eb.and({ tenant, from_node: toStored(from), to_node: toStored(to), source: "user" }))
    .execute();
}

/** In a fixed order, whatever the database's collation, so that equal tables give equal analyses. */
export async function loadGraph(db: TenantTransaction, tenant: string): Promise<StoredGraph> {
  const nodes = await db
    .selectFrom("graph_nodes")
    .select(["id", "kind", "uses", "failures", "rejections", "skips"])
    .where("tenant", "=", tenant)
    .orderBy(sql`id collate "C"`)
    .execute();
  const edges = await db
    .selectFrom("graph_edges")
    .select(["from_node", "to_node", "kind", "source", "count", "last_seen_at"])
    .where("tenant", "=", tenant)
    .orderBy(sql`from_node collate "C", to_node collate "C", kind, source`)
    .execute();
  return {
    nodes: nodes.map((node) => ({ ...node, id: fromStored(node.id) })),
    edges: edges.map((edge) => ({
      ...edge,
      from_node: fromStored(edge.from_node),
      to_node: fromStored(edge.to_node),
    })),
  };
}
