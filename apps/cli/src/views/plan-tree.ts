import type { LogicalNode, PhysicalTask, PlanView, Position } from "@reprise/contracts";
import { bold, count, cyan, dim, type Line, red, yellow } from "../terminal/text.ts";
import { section } from "./run.ts";

interface Branch {
  readonly label: Line;
  readonly notes?: readonly Line[];
  readonly children?: readonly Branch[];
}

const EDGE_WORDS = { data: "uses", order: "after", condition: "if" } as const;

function draw(branches: readonly Branch[], margin = ""): Line[] {
  return branches.flatMap(({ label, notes = [], children = [] }, index) => {
    const isLast = index === branches.length - 1;
    const inner = margin + (isLast ? "   " : "│  ");
    return [
      [dim(margin + (isLast ? "└─ " : "├─ ")), label],
      ...notes.map((note) => [dim(inner), note]),
      ...draw(children, inner),
    ];
  });
}

const compare = (a: Position, b: Position): number => a.line - b.line || a.column - b.column;

function encloses({ range: outer }: LogicalNode, { range: inner }: LogicalNode): boolean {
  if (!outer || !inner) return true;
  return compare(outer.start, inner.start) <= 0 && compare(inner.end, outer.end) <= 0;
}

/** Groups nodes under the operation whose callback holds them. A node names only that operation's tool. */
export function byParent(nodes: readonly LogicalNode[]): Map<LogicalNode | undefined, LogicalNode[]> {
  const candidates = Map.groupBy(nodes, ({ nestingLevel, tool }) => `${nestingLevel} ${tool}`);
  return Map.groupBy(nodes, (node) =>
    candidates
      .get(`${node.nestingLevel - 1} ${node.parentOperation}`)
      ?.filter((parent) => encloses(parent, node))
      .reduce<LogicalNode | undefined>(
        (best, next) => (!best || encloses(best, next) ? next : best),
        undefined,
      ),
  );
}

function nameOf({ kind, tool }: LogicalNode): Line {
  return kind === "operation" || kind === "loop" || kind === "decision" ? tool : cyan(tool);
}

function verdictOf({ verdict, conditional }: LogicalNode): Line {
  if (conditional) return yellow("  depends on its arguments");
  if (verdict === "ask") return yellow("  needs approval");
  return verdict === "deny" ? red("  denied") : "";
}

function logicalBranches({ nodes, edges }: PlanView["logical"]): Branch[] {
  const children = byParent(nodes);
  const incoming = Map.groupBy(edges, ({ to }) => to);
  const branchOf = (node: LogicalNode): Branch => {
    const sources = [...Map.groupBy(incoming.get(node.id) ?? [], ({ kind }) => kind)].map(
      ([kind, group]) => `${EDGE_WORDS[kind]} ${group.map(({ from }) => from).join(", ")}`,
    );
    const facts = [node.range && `line ${node.range.start.line}`, node.effect, ...sources].filter(Boolean);
    return {
      label: [dim(`${node.id} `), nameOf(node), dim(["", ...facts].join("  ")), verdictOf(node)],
      children: children.get(node)?.map(branchOf),
    };
  };
  return children.get(undefined)?.map(branchOf) ?? [];
}

/** What a task runs: a chain, parallel branches, or a stretch of code that runs as written. */
export function contentOf({ kind, logicalTools, fusionPattern }: PhysicalTask): string {
  const tools = logicalTools.join(fusionPattern === "sequential" ? " → " : ", ");
  return kind === "region" ? `as written${tools && `: ${tools}`}` : tools || "code";
}

function taskBranch(task: PhysicalTask): Branch {
  const { id, kind, dependsOn, fusionPattern, branchCount, keptInOrder } = task;
  const facts = [
    fusionPattern === "sequential" && "fused",
    fusionPattern === "fork-join" && `fused, ${branchCount ?? "several"} branches`,
    dependsOn.length > 0 && `after ${dependsOn.join(", ")}`,
  ].filter(Boolean);
  const content = kind === "call" ? cyan(contentOf(task)) : contentOf(task);
  return {
    label: [dim(`${id} `), content, dim(["", ...facts].join("  "))],
    notes: keptInOrder === undefined ? [] : [dim(`kept in order: ${keptInOrder}`)],
  };
}

function physicalBranches({ tasks, layers }: PlanView["physical"]): Branch[] {
  const branches = new Map(tasks.map((task) => [task.id, taskBranch(task)]));
  return layers.map((ids, index) => ({
    label: `layer ${index}`,
    children: ids.flatMap((id) => branches.get(id) ?? []),
  }));
}

export function planTree({ logical, physical, fusionRate }: PlanView): Line[] {
  const callsWith = (wanted: LogicalNode["verdict"] | "conditional"): Line[] =>
    logical.nodes
      .filter(({ verdict, conditional }) => (conditional ? "conditional" : verdict) === wanted)
      .map(({ id, tool, range }) => [tool, dim(range ? `  line ${range.start.line}` : `  ${id}`)]);
  const size = `${count(physical.tasks.length, "task")} in ${count(physical.layers.length, "layer")}`;
  const gated = [
    ...section("Will need approval", callsWith("ask")),
    ...section("May need approval or be denied", callsWith("conditional")),
  ];
  return [
    [bold("Logical DAG"), dim(`  ${count(logical.nodes.length, "operation")}`)],
    ...draw(logicalBranches(logical)),
    "",
    [bold("Physical plan"), dim(`  ${size}, fusion rate ${Math.round(fusionRate * 100)}%`)],
    ...draw(physicalBranches(physical)),
    "",
    ...(gated.length > 0 ? gated : [dim("No call that the plan can see needs approval.")]),
    ...section("Will be denied", callsWith("deny")),
  ];
}
