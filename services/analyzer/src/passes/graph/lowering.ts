// The state that turning syntax into logical nodes carries along.
import type { LogicalNode } from "@reprise/contracts";
import type { Node } from "@reprise/language/syntax";
import type { Semantics } from "../semantics/semantics.ts";
import { DagBuilder, type DraftNode, type DraftUnit } from "./dag-builder.ts";
import { type Flow, VariableFlow } from "./variable-flow.ts";

/** Where in the program the nodes that are being added lie. */
export interface LoweringScope {
  /** The operation whose callback this is. */
  readonly parent?: DraftNode | undefined;
  /** The unit that holds all nodes here, in a loop, a helper or a callback. */
  readonly unit?: DraftUnit | undefined;
  /** Whether control may pass this place by. */
  readonly isConditional: boolean;
  /** Collects what the function that this is in returns. */
  readonly returned: Flow[];
  readonly functionDepth: number;
}

type NodeFields = Pick<LogicalNode, "kind" | "tool" | "effect" | "verdict" | "conditional">;

export class Lowering {
  readonly semantics: Semantics;
  readonly dag: DagBuilder;
  readonly variables = new VariableFlow();
  /** What each function that has been lowered returns. Its nodes are added once, where it is first used. */
  readonly functions = new Map<Node, Flow>();
  /** Adds the nodes of any statement or expression, and gives the sources of its value. */
  readonly lower: (node: Node) => Flow;
  scope: LoweringScope = { isConditional: false, returned: [], functionDepth: 0 };

  constructor(semantics: Semantics, idPrefix: string, lower: (lowering: Lowering, node: Node) => Flow) {
    this.semantics = semantics;
    this.dag = new DagBuilder(idPrefix);
    this.lower = (node) => lower(this, node);
  }

  add(syntax: Node, fields: NodeFields, inputs: Flow, isPure: boolean): DraftNode {
    const { parent, unit = { nodes: [], entry: syntax, pure: true } } = this.scope;
    unit.pure &&= isPure && !this.semantics.members.hasHooks;
    const node = this.dag.add(
      {
        ...fields,
        executable: !parent,
        nestingLevel: parent ? parent.nestingLevel + 1 : 0,
        ...(parent && { parentOperation: parent.tool }),
        syntax,
        unit,
      },
      inputs.nodes,
    );
    this.variables.noteReader(inputs, node);
    return node;
  }

  within<Result>(change: Partial<LoweringScope>, lower: () => Result): Result {
    const outer = this.scope;
    this.scope = { ...outer, ...change };
    const result = lower();
    this.scope = outer;
    return result;
  }

  /** Keeps the nodes that `lower` adds together, as one unit that control passes into at `entry`. */
  region<Result>(entry: Node | undefined, isPure: boolean, lower: () => Result): Result {
    const unit = this.scope.unit ?? { nodes: [], entry, pure: true };
    unit.pure &&= isPure;
    return this.within({ unit }, lower);
  }
}

export function flowFrom(node: DraftNode): Flow {
  return { nodes: [node], objects: [] };
}
