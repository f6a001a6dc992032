// Places the boxes of a DAG from top to bottom, and routes its edges.
import { Graph, layout } from "@dagrejs/dagre";

/** Dagre's time grows faster than the graph. A larger one is set in rows by depth. */
const DAGRE_ITEMS_MAX = 500;
const BOXES_PER_ROW = 10;
const GAP_X = 18;
const GAP_Y = 32;
/** How near to a box's corner a link may touch it. */
const PORT_INSET = 28;
const ARROW = { width: 7, height: 6 };

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Box {
  readonly id: string;
  readonly width: number;
  readonly height: number;
}

export interface Link {
  readonly from: string;
  readonly to: string;
}

/** `line` and `arrow` are SVG paths. */
export interface Route {
  readonly line: string;
  readonly arrow: string;
  /** In a graph too large for dagre, a link that skips rows cuts across their boxes. */
  readonly crossesBoxes: boolean;
}

export interface Layout {
  /** By id. `x` and `y` are of the top left corner. */
  readonly boxes: ReadonlyMap<string, Box & Point>;
  /** For each link, in their order. */
  readonly routes: readonly Route[];
  readonly width: number;
  readonly height: number;
}

interface Placement {
  readonly placed: (Box & Point)[];
  /** For each link, where it crosses each row between its ends. */
  readonly crossings: number[][];
}

function placeWithDagre(boxes: readonly Box[], links: readonly Link[]): Placement {
  // Ids are the user's, and dagre keeps its nodes in plain objects.
  const keys = new Map(boxes.map(({ id }, index) => [id, `n${index}`]));
  // This ranker puts each box as late as it can go. Upside down, that is as early as it can start.
  const upsideDown = { ranker: "longest-path", rankdir: "BT", rankalign: "bottom" } as const;
  const graph = new Graph().setGraph({ ...upsideDown, nodesep: GAP_X, ranksep: GAP_Y, edgesep: GAP_X });
  for (const { id, width, height } of boxes) graph.setNode(keys.get(id)!, { width, height });
  for (const { from, to } of links) graph.setEdge(keys.get(to)!, keys.get(from)!, {});
  layout(graph);
  const placed = boxes.map((box) => {
    const { x, y } = graph.node(keys.get(box.id)!) as Point;
    return { ...box, x: x - box.width / 2, y: Math.round(y - box.height / 2) };
  });
  const crossings = links.map(({ from, to }) => {
    // Between its ends, a link's points lie by turns in a gap and in a row.
    const inner = (graph.edge(keys.get(to)!, keys.get(from)!) as { points: Point[] }).points.slice(1, -1);
    return inner.flatMap(({ x }, index) => (index % 2 === 1 ? [x] : [])).toReversed();
  });
  return { placed, crossings };
}

function depthsOf(boxes: readonly Box[], links: readonly Link[]): Map<string, number> {
  const depths = new Map(boxes.map(({ id }) => [id, 0]));
  const linksFrom = Map.groupBy(links, ({ from }) => from);
  const unmet = new Map([...Map.groupBy(links, ({ to }) => to)].map(([id, { length }]) => [id, length]));
  const ready = boxes.map(({ id }) => id).filter((id) => !unmet.has(id));
  for (const id of ready) {
    for (const { to } of linksFrom.get(id) ?? []) {
      depths.set(to, Math.max(depths.get(to)!, depths.get(id)! + 1));
      unmet.set(to, unmet.get(to)! - 1);
      if (unmet.get(to) === 0) ready.push(to);
    }
  }
  return depths;
}

function placeInRows(boxes: readonly Box[], links: readonly Link[]): Placement {
  const depths = depthsOf(boxes, links);
  const ranks = [...Map.groupBy(boxes, ({ id }) => depths.get(id)!)].sort(([a], [b]) => a - b);
  const placed: (Box & Point)[] = [];
  let y = 0;
  for (const [, rank] of ranks) {
    for (let first = 0; first < rank.length; first += BOXES_PER_ROW) {
      const row = rank.slice(first, first + BOXES_PER_ROW);
      let x = 0;
      for (const box of row) {
        placed.push({ ...box, x, y });
        x += box.width + GAP_X;
      }
      y += Math.max(...row.map(({ height }) => height)) + GAP_Y;
    }
  }
  return { placed, crossings: [] };
}

function curveThrough(points: readonly Point[]): string {
  return points
    .map(({ x, y }, index) => {
      const before = points[index - 1];
      if (!before) return `M${x},${y}`;
      const middle = (before.y + y) / 2;
      return `C${before.x},${middle} ${x},${middle} ${x},${y}`;
    })
    .join(" ");
}

const portOf = ({ x, width }: Box & Point, towards: number): number =>
  Math.max(x + PORT_INSET, Math.min(towards, x + width - PORT_INSET));

/** It runs straight down through rows and turns only in the gaps. */
function routeOf(from: Box & Point, to: Box & Point, crossings: number[], rowTops: number[]): Route {
  const startX = portOf(from, crossings[0] ?? portOf(to, from.x + from.width / 2));
  const tip = { x: portOf(to, crossings.at(-1) ?? startX), y: to.y - 1 };
  const firstRow = rowTops.indexOf(from.y);
  const points = [startX, ...crossings].flatMap((x, passed) => [
    { x, y: passed === 0 ? from.y + from.height : rowTops[firstRow + passed]! },
    { x, y: rowTops[firstRow + passed + 1]! - GAP_Y },
  ]);
  return {
    line: curveThrough([...points, { x: tip.x, y: tip.y - ARROW.height }]),
    arrow: `M${tip.x},${tip.y} l${-ARROW.width / 2},${-ARROW.height} h${ARROW.width} z`,
    crossesBoxes: rowTops[firstRow + crossings.length + 1] !== to.y,
  };
}

export function layOut(boxes: readonly Box[], links: readonly Link[]): Layout {
  const isSmall = boxes.length > 0 && boxes.length + links.length <= DAGRE_ITEMS_MAX;
  const { placed, crossings } = (isSmall ? placeWithDagre : placeInRows)(boxes, links);
  const byId = new Map(placed.map((box) => [box.id, box]));
  const rowTops = [...new Set(placed.map(({ y }) => y))].sort((a, b) => a - b);
  const routes = links.map(({ from, to }, index) =>
    routeOf(byId.get(from)!, byId.get(to)!, crossings[index] ?? [], rowTops),
  );
  return {
    boxes: byId,
    routes,
    width: placed.reduce((widest, { x, width }) => Math.max(widest, x + width), 0),
    height: placed.reduce((tallest, { y, height }) => Math.max(tallest, y + height), 0),
  };
}
