// What is selected on a run's page, and what that lights up in the source, the plan and the timeline.
import { type PlanView, taskOfNodes } from "@reprise/contracts";

export type Selection =
  | { readonly kind: "task"; readonly task: string; readonly span?: string }
  /** `line` is the line of source by which they were picked. */
  | { readonly kind: "nodes"; readonly nodes: readonly string[]; readonly line?: number }
  | { readonly kind: "span"; readonly span: string; readonly node?: string | undefined };

export interface Highlight {
  readonly nodes: ReadonlySet<string>;
  readonly tasks: ReadonlySet<string>;
}

export function highlightOf(plan: PlanView | undefined, selection: Selection | undefined): Highlight {
  if (!plan || !selection) return { nodes: new Set(), tasks: new Set() };
  const taskOf = taskOfNodes(plan);
  if (selection.kind === "task") {
    const nodes = [...taskOf].filter(([, task]) => task === selection.task).map(([node]) => node);
    return { nodes: new Set(nodes), tasks: new Set([selection.task]) };
  }
  const nodes = selection.kind === "nodes" ? selection.nodes : [selection.node ?? []].flat();
  return { nodes: new Set(nodes), tasks: new Set(nodes.flatMap((node) => taskOf.get(node) ?? [])) };
}
