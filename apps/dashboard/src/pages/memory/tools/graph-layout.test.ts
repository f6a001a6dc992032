import { expect, test } from "vitest";
import { fittingView, labelsFor, layOut, overlap } from "./graph-layout.ts";

const SIZE = { width: 800, height: 600 };
const COMMUNITIES = 20;
const tally = { kind: "tool", uses: 1, failures: 0, rejections: 0, skips: 0 };
const nodes = Array.from({ length: 500 }, (_, n) => ({
  ...tally,
  id: `server:tool_${n}`,
  rank: 1 / (n + 1),
  community: n % COMMUNITIES,
}));
const edges = nodes.slice(COMMUNITIES).map(({ id, community }) => ({ from: nodes[community].id, to: id }));
const layout = layOut(nodes, [...edges, { from: "server:tool_1", to: "code:filter" }]);
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

test("500 tools lie apart, each nearest to one of its own community", () => {
  expect(layout.links).toHaveLength(edges.length);
  let amongItsOwn = 0;
  for (const node of layout.nodes) {
    const [nearest] = layout.nodes
      .filter((other) => other !== node)
      .sort((a, b) => distance(node, a) - distance(node, b));
    expect(distance(node, nearest)).toBeGreaterThan(node.radius + nearest.radius);
    if (nearest.community === node.community) amongItsOwn++;
  }
  expect(amongItsOwn / nodes.length).toBeGreaterThan(0.9);
});

test("area follows rank, and colour follows community", () => {
  const [first, , , fourth] = layout.nodes;
  expect(first.radius ** 2 / fourth.radius ** 2).toBeCloseTo(first.rank / fourth.rank);
  expect(new Set(layout.nodes.map(({ hue }) => hue)).size).toBe(COMMUNITIES);
  expect(new Set(layout.nodes.map(({ hue, community }) => `${hue} ${community}`)).size).toBe(COMMUNITIES);
  expect(layOut([nodes[0]], []).nodes[0].hue).toBeUndefined();
});

test("the fitting view shows every tool, and names the top one, with no name over another", () => {
  const view = fittingView(layout.nodes, SIZE);
  for (const { x, y } of layout.nodes) {
    expect(Math.abs(x * view.k + view.x - SIZE.width / 2)).toBeLessThan(SIZE.width / 2);
    expect(Math.abs(y * view.k + view.y - SIZE.height / 2)).toBeLessThan(SIZE.height / 2);
  }
  const labels = labelsFor(layout.nodes, view, SIZE);
  expect(labels[0].id).toBe("server:tool_0");
  expect(labels.filter((a) => labels.some((b) => a !== b && overlap(a, b)))).toEqual([]);
});
