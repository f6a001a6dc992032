// One level of a plan as the cards and links that show it. The sizes match plan.module.css.
import {
  type LogicalEdge,
  type LogicalNode,
  type PhysicalTask,
  type PlanView,
  taskOfNodes,
} from "@reprise/contracts";
import { captionOf } from "./captions.ts";
import { type FusedShape, fusedShapeOf } from "./fused-shape.ts";
import type { Box } from "./layout.ts";

const CARD = { height: 48, widthMin: 150, widthMax: 300, besideWords: 82 };
const CHAR_WIDTH = { title: 7.4, note: 6 };
const FUSED_WIDTH = 232;
const OPERATION = { width: 120, height: 24, gap: 10 };
const PADDING = 10;

export type Level = "physical" | "logical";

export type PlanCard = Box &
  (
    | { readonly kind: "node"; readonly node: LogicalNode }
    | { readonly kind: "task"; readonly task: PhysicalTask; readonly node: LogicalNode | undefined }
    /** `shape` is there while it is expanded. */
    | { readonly kind: "fused"; readonly task: PhysicalTask; readonly shape: FusedShape | undefined }
  );

export interface Diagram {
  readonly cards: readonly PlanCard[];
  readonly links: readonly LogicalEdge[];
}

/** The most that a run is likely to add to a card's note. Room is kept for it, so that progress moves no card. */
function figuresOf({ kind, verdict, parentOperation }: Partial<LogicalNode>): string {
  const count = parentOperation ? " · ×100" : "";
  if (kind === "operation" && parentOperation) return count;
  return count + (verdict === "ask" ? " · asks first" : " · 100 ms");
}

function sizeOfNode(node: LogicalNode | undefined): Omit<Box, "id"> {
  const { title = "", note = "" } = node ? captionOf(node) : {};
  const noteChars = note.length + figuresOf(node ?? {}).length;
  const width = CARD.besideWords + Math.max(title.length * CHAR_WIDTH.title, noteChars * CHAR_WIDTH.note);
  return { width: Math.round(Math.max(CARD.widthMin, Math.min(width, CARD.widthMax))), height: CARD.height };
}

/** Leaves out each dependency that a longer path implies. `tasks` are in dependency order. */
function directLinks(tasks: readonly PhysicalTask[]): LogicalEdge[] {
  const bitOf = new Map(tasks.map(({ id }, index) => [id, 1n << BigInt(index)]));
  const ancestorsOf = new Map<string, bigint>();
  return tasks.flatMap(({ id, dependsOn }) => {
    const implied = dependsOn.reduce((all, from) => all | ancestorsOf.get(from)!, 0n);
    ancestorsOf.set(
      id,
      dependsOn.reduce((all, from) => all | bitOf.get(from)!, implied),
    );
    return dependsOn
      .filter((from) => (implied & bitOf.get(from)!) === 0n)
      .map((from): LogicalEdge => ({ from, to: id, kind: "data" }));
  });
}

function sizeOfFused(shape: FusedShape | undefined): Omit<Box, "id"> {
  if (!shape) return { width: FUSED_WIDTH, height: CARD.height };
  const rows = Math.max(...shape.branches.map(({ length }) => length)) + shape.join.length;
  // A fork has a rail above its branches, and another above its join.
  const rails = shape.branches.length > 1 ? 1 + Math.sign(shape.join.length) : 0;
  const body = rows * (OPERATION.height + OPERATION.gap) + (rails - 1) * OPERATION.gap;
  return {
    width: Math.max(FUSED_WIDTH, shape.branches.length * OPERATION.width + 2 * PADDING),
    height: CARD.height + body + 2 * PADDING,
  };
}

export function diagramOf(plan: PlanView, level: Level, expanded: ReadonlySet<string>): Diagram {
  const { logical, physical } = plan;
  if (level === "logical") {
    return {
      cards: logical.nodes.map((node) => ({ id: node.id, ...sizeOfNode(node), kind: "node", node })),
      links: logical.edges,
    };
  }
  const nodes = new Map(logical.nodes.map((node) => [node.id, node]));
  const taskOf = taskOfNodes(plan);
  const callsOf = Map.groupBy(
    logical.nodes.filter(({ kind }) => kind === "tool"),
    ({ id }) => taskOf.get(id),
  );
  const cards = physical.tasks.map((task): PlanCard => {
    const { id, fusedFrom, fusionPattern } = task;
    if (!fusionPattern && fusedFrom.length <= 1) {
      // A `map` whose callback makes a call is known by that call.
      const calls = callsOf.get(id) ?? [];
      const node = calls.length === 1 ? calls[0] : nodes.get(fusedFrom[0] ?? "");
      return { id, ...sizeOfNode(node), kind: "task", task, node };
    }
    const shape = expanded.has(id) ? fusedShapeOf(task, logical, taskOf) : undefined;
    return { id, ...sizeOfFused(shape), kind: "fused", task, shape };
  });
  return { cards, links: directLinks(physical.tasks) };
}
