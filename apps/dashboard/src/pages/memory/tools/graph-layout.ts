// Where each tool lies, how large it is, and which names there is room for.
import type { GraphEdge, GraphNode } from "@reprise/contracts";
import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";

/** A larger graph is shown smaller, so its top node is drawn larger. */
const RADIUS = { min: 4, top: 11, topGrowth: 0.8 };
const GAP = 4;
const TICKS = 120;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const FIRST_HUE = 275;
/** The room that the spiral of communities gives each tool. */
const SPACING = 30;
/** Screens are wider than they are high, and so are names. */
const STRETCH = 1.35;
const LABEL = { charWidth: 6.7, height: 14, charsMax: 32, countMax: 28 };
/** On the screen. A name may cover a node that is smaller. */
const COVERED_RADIUS_MAX = 5;
const MARGIN = 56;
const FITTED_SCALE_MAX = 1.8;

interface Point {
  x: number;
  y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** From the graph's coordinates to the screen's: scaled by `k`, then moved. */
export interface View extends Point {
  readonly k: number;
}

export interface PlacedNode extends GraphNode, Point {
  readonly radius: number;
  /** In degrees. Absent for a node that is in no community with others. */
  readonly hue: number | undefined;
}

export interface Layout {
  /** The highest rank first. */
  readonly nodes: readonly PlacedNode[];
  readonly links: readonly { edge: GraphEdge; from: PlacedNode; to: PlacedNode }[];
}

/** The largest community takes the middle, and the others spiral out from it. */
function communityCenters(
  nodes: readonly GraphNode[],
): Map<number | undefined, Point & Pick<PlacedNode, "hue">> {
  const communities = [...Map.groupBy(nodes, ({ community }) => community)];
  let inside = 0;
  return new Map(
    communities
      .sort(([, a], [, b]) => b.length - a.length)
      .map(([community, { length }], index) => {
        const distance = index === 0 ? 0 : SPACING * Math.sqrt(inside + length / 2);
        const angle = index * GOLDEN_ANGLE;
        const hue =
          community !== undefined && length > 1 ? (FIRST_HUE + (angle * 180) / Math.PI) % 360 : undefined;
        inside += length;
        return [community, { x: distance * Math.cos(angle), y: distance * Math.sin(angle), hue }];
      }),
  );
}

/** The same graph always gives the same picture. A node's area grows with its rank. */
export function layOut(nodes: readonly GraphNode[], edges: readonly GraphEdge[]): Layout {
  const ranked = nodes.toSorted((a, b) => b.rank - a.rank || a.id.localeCompare(b.id));
  const topRank = ranked[0]?.rank || 1;
  const topRadius = RADIUS.top + RADIUS.topGrowth * Math.sqrt(nodes.length);
  const homes = communityCenters(ranked);
  const homeOf = ({ community }: GraphNode): Point & Pick<PlacedNode, "hue"> => homes.get(community)!;
  const placed = ranked.map((node, index): PlacedNode => {
    const { x, y, hue } = homeOf(node);
    const radius = Math.max(RADIUS.min, topRadius * Math.sqrt(node.rank / topRank));
    return { ...node, hue, radius, x: x + SPACING * Math.cos(index), y: y + SPACING * Math.sin(index) };
  });
  const byId = new Map(placed.map((node) => [node.id, node]));
  const links = edges.flatMap((edge) => {
    const [from, to] = [byId.get(edge.from), byId.get(edge.to)];
    return from && to && from !== to ? [{ edge, from, to }] : [];
  });

  const springs = links.map(({ from, to }) => ({ source: from, target: to }));
  const pull = forceLink<PlacedNode, (typeof springs)[number]>(springs)
    .distance(({ source, target }) => source.radius + target.radius + SPACING)
    .strength(({ source, target }) => (source.community === target.community ? 0.15 : 0.01));
  forceSimulation(placed)
    .stop()
    .alphaDecay(1 - 0.001 ** (1 / TICKS))
    .force("links", pull)
    .force(
      "apart",
      forceManyBody()
        .strength(-160)
        .theta(1.2)
        .distanceMax(SPACING * 8),
    )
    .force("x", forceX<PlacedNode>((node) => homeOf(node).x).strength(0.1))
    .force("y", forceY<PlacedNode>((node) => homeOf(node).y).strength(0.12))
    .force(
      "collide",
      forceCollide<PlacedNode>(({ radius }) => radius + GAP),
    )
    .tick(TICKS);
  for (const node of placed) node.x *= STRETCH;
  return { nodes: placed, links };
}

export function fittingView(points: readonly Point[], { width, height }: Size): View {
  const spanOf = (values: number[]): { middle: number; length: number } => {
    const [least, most] = [Math.min(...values), Math.max(...values)];
    return { middle: (least + most) / 2, length: most - least || 1 };
  };
  const [across, down] = [spanOf(points.map(({ x }) => x)), spanOf(points.map(({ y }) => y))];
  const room = (whole: number): number => Math.max(MARGIN, whole - 2 * MARGIN);
  const k = Math.min(FITTED_SCALE_MAX, room(width) / across.length, room(height) / down.length);
  return { k, x: width / 2 - k * across.middle, y: height / 2 - k * down.middle };
}

/** On the screen, around its middle. */
type Box = Point & Size;

interface Label extends Box {
  readonly id: string;
  readonly text: string;
}

export function overlap(a: Box, b: Box): boolean {
  return Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;
}

/** Below the node, above it, and to either side. */
function placesFor(node: Box & { id: string }): Label[] {
  const { id, x, y } = node;
  const text = id.length > LABEL.charsMax ? `${id.slice(0, LABEL.charsMax - 1)}…` : id;
  const label = { id, text, x, y, width: text.length * LABEL.charWidth, height: LABEL.height };
  const down = (node.height + label.height) / 2 + 1;
  const across = (node.width + label.width) / 2 + GAP;
  return [{ y: y + down }, { y: y - down }, { x: x + across }, { x: x - across }].map((place) => ({
    ...label,
    ...place,
  }));
}

/** Names as many nodes as there is room for, earlier ones first. */
export function labelsFor(nodes: readonly PlacedNode[], { k, ...shift }: View, size: Size): Label[] {
  const isInSight = ({ x, y, width, height }: Box): boolean =>
    Math.abs(2 * x - size.width) + width <= size.width &&
    Math.abs(2 * y - size.height) + height <= size.height;
  const boxes = nodes
    .map(({ id, x, y, radius }) => ({
      id,
      x: x * k + shift.x,
      y: y * k + shift.y,
      width: 2 * radius * k,
      height: 2 * radius * k,
    }))
    .filter(isInSight);
  const taken: Box[] = boxes.filter(({ width }) => width > 2 * COVERED_RADIUS_MAX);
  const labels: Label[] = [];
  for (const box of boxes) {
    const places = placesFor(box).filter(isInSight);
    const free = places.find((place) => !taken.some((other) => overlap(place, other)));
    // The first is the chosen one or the top one, and is named whatever that covers.
    const label = free ?? (box === boxes[0] ? places[0] : undefined);
    if (!label) continue;
    taken.push(label);
    if (labels.push(label) === LABEL.countMax) break;
  }
  return labels;
}
