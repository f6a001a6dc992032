import { foldRun } from "@reprise/run";
import { aPlan, requested, story } from "@reprise/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { diagramOf } from "./diagram.ts";
import { bringIntoView } from "./framing.ts";
import { fusedShapeOf } from "./fused-shape.ts";
import { layOut } from "./layout.ts";
import { progressOf } from "./progress.ts";

const linksOf = (text: string) => text.split(" ").map(([from, to]) => ({ from, to }));

test("a fork-join falls into its branches and its join, also through a callback", () => {
  const logical = { nodes: [..."abcdex"].map((id) => ({ id })), edges: linksOf("ax xb bd cd de") };
  const task = { id: "t", fusionPattern: "fork-join", fusedFrom: [..."acbde"] };
  const { branches, join } = fusedShapeOf(task, logical, new Map(logical.nodes.map(({ id }) => [id, "t"])));
  expect([...branches, join].map((nodes) => nodes.map(({ id }) => id).join(""))).toEqual(["ab", "c", "de"]);
});

test.each([
  ["small", 12, 30],
  ["large", 520, 2],
])("in a %s graph no boxes overlap, and every link leads down", (_size, count, numRuns) => {
  const heights = fc.array(fc.constantFrom(48, 160), { minLength: count, maxLength: count });
  const pairs = fc.array(fc.tuple(fc.nat(count - 1), fc.nat(count - 1)), {
    maxLength: 2 * count,
    size: "max",
  });
  fc.assert(
    fc.property(heights, pairs, (sizes, ends) => {
      const idOf = (index) => ["__proto__", "constructor"][index] ?? `n${index}`;
      const links = ends.filter(([a, b]) => a < b).map(([a, b]) => ({ from: idOf(a), to: idOf(b) }));
      const { boxes } = layOut(
        sizes.map((height, index) => ({ id: idOf(index), width: 200, height })),
        links,
      );
      const all = [...boxes.values()];
      const overlap = (a, b) =>
        a !== b && Math.abs(a.x - b.x) < 200 && a.y < b.y + b.height && b.y < a.y + a.height;
      expect(all.filter((a) => all.some((b) => overlap(a, b)))).toEqual([]);
      expect(
        links.filter(({ from, to }) => boxes.get(from).y + boxes.get(from).height >= boxes.get(to).y),
      ).toEqual([]);
    }),
    { seed: 1, numRuns },
  );
});

test("what can start at once stands in the first row", () => {
  const { boxes } = layOut(
    [..."abcd"].map((id) => ({ id, width: 200, height: id === "a" ? 160 : 48 })),
    linksOf("ab bc dc"),
  );
  expect([boxes.get("a").y, boxes.get("d").y]).toEqual([0, 0]);
});

test("a link goes round the boxes of the rows that it crosses", () => {
  const links = linksOf("ab bc cd ad ac");
  const { boxes, routes } = layOut(
    [..."abcd"].map((id) => ({ id, width: 200, height: id === "b" ? 160 : 48 })),
    links,
  );
  expect(routes.filter((route) => route.crossesBoxes)).toEqual([]);
  const stops = [...routes[3].line.matchAll(/([\d.]+),([\d.]+)(?= C|$)/g)].map(([, x, y]) => [+x, +y]);
  for (const { x, y, width, height } of [boxes.get("b"), boxes.get("c")]) {
    const beside = stops.filter((stop) => stop[1] >= y && stop[1] <= y + height);
    expect(beside.map((stop) => stop[1])).toEqual([y, y + height]);
    expect(beside.filter((stop) => stop[0] >= x && stop[0] <= x + width)).toEqual([]);
  }
});

test("in a large graph, a link that skips rows is known to cross boxes", () => {
  const boxes = Array.from({ length: 600 }, (_, id) => ({ id: String(id), width: 200, height: 48 }));
  const { routes } = layOut(boxes, [
    { from: "0", to: "598" },
    { from: "598", to: "599" },
  ]);
  expect(routes.map((route) => route.crossesBoxes)).toEqual([true, false]);
});

test("the physical level draws no link that a longer path implies, and names a map after its call", () => {
  const needs = { a: "", b: "a", c: "ab", d: "ac", e: "a" };
  const tasks = Object.entries(needs).map(([id, from]) => ({ id, dependsOn: [...from], fusedFrom: [id] }));
  const nodes = [
    ...tasks.map(({ id }) => ({ id, kind: "operation", tool: "code:map" })),
    { id: "inner", kind: "tool", tool: "crm:get" },
  ];
  const plan = { logical: { nodes, edges: [] }, physical: { tasks, taskOf: { inner: "e" } } };
  const { cards, links } = diagramOf(plan, "physical", new Set());
  expect(links.map(({ from, to }) => from + to)).toEqual(["ab", "bc", "cd", "ae"]);
  expect(cards.map(({ node }) => node.id)).toEqual(["a", "b", "c", "d", "inner"]);
});

test("the camera moves only for a box that is out of view", () => {
  const [camera, pane] = [
    { x: 0, y: 0, zoom: 1 },
    { width: 400, height: 300 },
  ];
  expect(bringIntoView(camera, { x: 50, y: 50, width: 100, height: 50 }, pane)).toEqual(camera);
  expect(bringIntoView(camera, { x: 50, y: 500, width: 100, height: 50 }, pane)).toEqual({
    ...camera,
    y: -266,
  });
});

test("a task waits with its call, and what the run never reached is shown as not run", () => {
  const plan = {
    ...aPlan(),
    logical: { nodes: ["a", "b"].map((id) => ({ id, kind: "tool" })), edges: [] },
    physical: {
      tasks: ["a", "b"].map((id) => ({ id: `t${id}`, kind: "call", fusedFrom: [id] })),
      layers: [],
    },
  };
  const statusesAfter = (...events) =>
    [...progressOf(plan, foldRun(story(events, plan)), () => undefined).tasks.values()].map(
      ({ status }) => status,
    );
  const gated = requested("c", { node: "a", verdict: "ask" });
  const failure = { type: "call.settled", call: "c", outcome: { kind: "error", error: {} } };
  const end = { type: "run.ended", counts: { a: 1 } };
  expect(statusesAfter(gated)).toEqual(["waiting", "pending"]);
  expect(statusesAfter(gated, failure, end)).toEqual(["failed", "skipped"]);
  expect(statusesAfter(gated, end)).toEqual(["never_sent", "skipped"]);
});
