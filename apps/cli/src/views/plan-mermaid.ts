import type { LogicalNode, PlanView } from "@reprise/contracts";
import { byParent, contentOf } from "./plan-tree.ts";

const ARROWS = { data: "-->", order: "-. order .->", condition: "-. if .->" } as const;
const VERDICT_NOTES = { allow: undefined, ask: "needs approval", deny: "denied" };
const MAY_ASK = "may need approval";

/** Names come from programs and servers, so all that Mermaid or HTML could act on is written as an entity. */
function label(...lines: (string | false | undefined)[]): string {
  const escape = (text: string) =>
    text.replace(/[^\p{L}\p{N} :,._→-]/gu, (sign) => `#${sign.codePointAt(0)};`);
  return `"${lines.flatMap((line) => (line ? [escape(line)] : [])).join("<br/>")}"`;
}

/** Gives identifiers of our own making, since a task list's may be any text. */
function numbering(prefix: string, items: readonly { readonly id: string }[]): (id: string) => string {
  const numbers = new Map(items.map(({ id }, index) => [id, index]));
  return (id) => `${prefix}${numbers.get(id)}`;
}

function logicalLines({ nodes, edges }: PlanView["logical"]): string[] {
  const key = numbering("n", nodes);
  const declare = ({ id, kind, tool, range, verdict = "allow", conditional }: LogicalNode) => {
    const text = label(
      tool,
      range && `line ${range.start.line}`,
      conditional ? MAY_ASK : VERDICT_NOTES[verdict],
    );
    const shape = kind === "decision" ? `{${text}}` : kind === "operation" ? `(${text})` : `[${text}]`;
    return `${key(id)}${shape}${verdict === "allow" ? "" : `:::${verdict}`}`;
  };
  const nesting = [...byParent(nodes)].flatMap(([parent, inner]) =>
    parent ? inner.map(({ id }) => `${key(parent.id)} -.- ${key(id)}`) : [],
  );
  const arrows = edges.map(({ from, to, kind }) => `${key(from)} ${ARROWS[kind]} ${key(to)}`);
  return [...nodes.map(declare), ...arrows, ...nesting];
}

function physicalLines({ logical, physical: { tasks, layers } }: PlanView): string[] {
  const key = numbering("t", tasks);
  const gated = new Map(
    logical.nodes.filter(({ verdict }) => verdict === "ask").map((node) => [node.id, node]),
  );
  const declarations = tasks.map((task) => {
    const asks = task.fusedFrom.some((node) => gated.has(node));
    const isSure = task.fusedFrom.some((node) => gated.has(node) && !gated.get(node)?.conditional);
    const order = task.keptInOrder && `kept in order: ${task.keptInOrder}`;
    const text = label(task.id, contentOf(task), asks && (isSure ? VERDICT_NOTES.ask : MAY_ASK), order);
    return `${key(task.id)}[${text}]${asks ? ":::ask" : ""}`;
  });
  return [
    ...declarations,
    ...layers.flatMap((ids, index) => [
      `subgraph layer${index} ["layer ${index}"]`,
      ...ids.map((id) => `  ${key(id)}`),
      "end",
    ]),
    ...tasks.flatMap(({ id, dependsOn }) => dependsOn.map((earlier) => `${key(earlier)} --> ${key(id)}`)),
  ];
}

export function planMermaid(plan: PlanView): string[] {
  const subgraph = (head: string, lines: string[]) => [
    `  subgraph ${head}`,
    ...["direction TB", ...lines].map((line) => `    ${line}`),
    "  end",
  ];
  return [
    "flowchart LR",
    ...subgraph('logical ["Logical DAG"]', logicalLines(plan.logical)),
    ...subgraph('physical ["Physical plan"]', physicalLines(plan)),
    "  logical ==> physical",
    "  classDef ask stroke:#d97706,stroke-width:3px",
    "  classDef deny stroke:#dc2626,stroke-width:3px",
  ];
}
