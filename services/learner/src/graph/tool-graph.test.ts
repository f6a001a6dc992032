import { expect, test } from "vitest";
import { extractFromImport, extractFromRun } from "../episodes/extraction.ts";
import { tool, traceOf } from "../fixtures/samples.ts";
import { graphOf } from "./graph-store.ts";
import { schemaHints } from "./schema-hints.ts";
import { ToolGraph } from "./tool-graph.ts";

const ran = (parts) => extractFromRun(traceOf(parts), { kind: "unsupported", reason: "", secrets: [] });
const chain = (text) => ran({ calls: text.split(" ") });
const graphAfter = (...extractions) => new ToolGraph(graphOf(extractions));
const edgesOf = (graph, kind) =>
  graph.edges.filter((edge) => edge.kind === kind).map(({ from, to }) => `${from} > ${to}`);

test("data flows through operations, and only between calls that happened", () => {
  const node = (id, kind, name) => ({ id, kind, tool: name, count: 1 });
  const graph = graphAfter(
    ran({
      calls: ["db:query", "mail:send", { tool: "db:drop", status: "denied" }],
      nodes: [
        node("n0", "tool", "db:query"),
        node("f", "operation", "code:filter"),
        node("n1", "tool", "mail:send"),
        node("n2", "tool", "db:drop"),
      ],
      edges: [
        ["n0", "f"],
        ["f", "n1"],
        ["f", "n2"],
      ].map(([from, to]) => ({ from, to, kind: "data" })),
      unusedReads: [{ tool: "db:peek", args: {} }],
    }),
  );
  expect(graph.nodes.map(({ id, kind }) => `${kind} ${id}`)).toEqual([
    "tool db:query",
    "tool mail:send",
    "operation code:filter",
  ]);
  expect(edgesOf(graph, "data")).toEqual([
    "db:query > mail:send",
    "db:query > code:filter",
    "code:filter > mail:send",
  ]);
});

test("an import's data flow is inferred from values, but not from echoes", () => {
  const calls = [
    { tool: "user", args: { id: "ana-1" }, result: { id: "ana-1", orders: ["ord-7"] } },
    { tool: "points", args: { id: "ana-1" } },
    { tool: "order", args: { id: "ord-7" } },
  ];
  expect(extractFromImport({ id: "t", intent: "", success: true, calls }, 0).episode.links).toEqual([
    ["user", "order"],
  ]);
});

test("an edge counts runs rather than calls, and grows more confident", () => {
  const edge = (...extractions) => graphAfter(...extractions).edges[0];
  expect(edge(chain("a b a b a b"))).toMatchObject({
    from: "a",
    to: "b",
    count: 1,
    confidence: 0.5,
    source: "learned",
  });
  expect(edge(chain("a b"), chain("a b"), chain("a b"))).toMatchObject({ count: 3, confidence: 0.75 });
});

test("ranks, communities, neighbors and paths follow use", () => {
  const graph = graphAfter(
    ...["a hub", "b hub", "c hub", "x y z", "x y z", "x y z", "x y z", "x y z", "x z"].map(chain),
  );
  expect(graph.node("hub").rank).toBeGreaterThan(graph.node("a").rank);
  expect(
    graph
      .communities()
      .map(({ tools }) => tools.toSorted().join())
      .sort(),
  ).toEqual(["a,b,c,hub", "x,y,z"]);
  expect(graph.neighbors("a").map(({ id }) => id)).toEqual(["hub", "b", "c"]);
  expect([graph.path("x", "z"), graph.path("z", "x"), graph.path("x", "unknown")]).toEqual([
    ["x", "y", "z"],
    [],
    [],
  ]);
});

test.each([
  ["failure", { calls: [{ tool: "b", status: "failed" }] }],
  ["rejection", { calls: [{ tool: "b", status: "rejected" }] }],
  ["skip", { skipped: ["b"] }],
])("a %s lowers a rank", (_, parts) => {
  const graph = graphAfter(chain("start a"), chain("start b"), ran(parts));
  expect(graph.node("b").rank).toBeLessThan(graph.node("a").rank);
});

test("schemas hint at an edge before any run", () => {
  const outputSchema = { properties: { hits: { items: { properties: { hotelId: {} } } } } };
  const inputSchema = { required: ["hotel_id"] };
  const tools = [
    tool("s:search", "", { outputSchema }),
    tool("s:book", "", { inputSchema }),
    tool("other:book", "", { inputSchema }),
  ];
  expect(new ToolGraph(undefined, schemaHints(tools)).edges).toMatchObject([
    { from: "s:search", to: "s:book", source: "hint" },
  ]);
});
