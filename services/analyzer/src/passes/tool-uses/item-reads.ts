// The fields that a loop, or the callback of a `map`, takes for granted in each item of a list.
import { EACH_ITEM } from "@reprise/contracts";
import { isFunction, type Node, walk } from "@reprise/language/syntax";
import type { Bindings } from "../semantics/bindings.ts";
import { alwaysEvaluates, ARITHMETIC, type Certainty } from "./certainty.ts";

export interface Read {
  readonly path: readonly string[];
  readonly node: Node;
}

export interface Traversal {
  /** Of the list, in the result. */
  readonly path: readonly string[];
  /** The variable or pattern that is given each item. */
  readonly item: Node;
  readonly body: Node;
}

/** By method, which parameter of its callback is the item. */
const ITEM_PARAMETER = new Map<string | undefined, number>(
  Object.entries({ map: 0, flatMap: 0, forEach: 0, reduce: 1 }),
);
const LEAVES = /^(?:Break|Continue|Return|Throw)Statement$/;
/** In these a value is passed on. Anywhere else it may be tested. */
const PASSES_ON = /^(?:Property|TemplateLiteral|ArrayExpression|ArrowFunctionExpression|ReturnStatement)$/;

/** The `for…of`, or the call of `map`, that goes through `list`. */
export function traversalOf(list: Node, bindings: Bindings): Omit<Traversal, "path"> | undefined {
  const parent = list.parent!;
  if (parent.type === "ForOfStatement") {
    const item = parent.left.type === "VariableDeclaration" ? parent.left.declarations[0]?.id : undefined;
    return item && { item, body: parent.body };
  }
  if (parent.type !== "MemberExpression" || parent.parent.type !== "CallExpression") return undefined;
  const [callback] = parent.parent.arguments;
  const place = ITEM_PARAMETER.get(bindings.keyOf(parent.property, parent.computed));
  if (place === undefined || !callback || !isFunction(callback)) return undefined;
  const item = callback.params[place];
  return item && { item, body: callback.body };
}

/** Says whether a node is evaluated for every item. */
function everyTurnOf(body: Node): (node: Node) => boolean {
  let firstExit = Infinity;
  walk(body, (node) => {
    if (LEAVES.test(node.type)) firstExit = Math.min(firstExit, node.range[1]);
    return !isFunction(node);
  });
  return (node) => {
    let inner = node;
    while (inner !== body && inner.parent && alwaysEvaluates(inner.parent, inner)) inner = inner.parent;
    return inner === body && node.range[0] < firstExit;
  };
}

function isTakenForGranted(value: Node): boolean {
  const parent = value.parent!;
  if (parent.type === "CallExpression") return parent.callee === value;
  return parent.type === "BinaryExpression" ? ARITHMETIC.has(parent.operator) : PASSES_ON.test(parent.type);
}

/** The longest `value.a.b` that starts at `value`. */
function chainFrom(value: Node, bindings: Bindings): { keys: string[]; end: Node } {
  const keys: string[] = [];
  let end = value;
  for (let up = end.parent!; up.type === "MemberExpression" && up.object === end; up = end.parent!) {
    const key = up.optional ? undefined : bindings.keyOf(up.property, up.computed);
    if (key === undefined) break;
    keys.push(key);
    end = up;
  }
  return { keys, end };
}

/** Nothing, if the program may change an item. */
function readsIn(
  { path, item, body }: Traversal,
  bindings: Bindings,
  certainty: Certainty,
): Read[] | undefined {
  const fields = item.type === "ObjectPattern" ? item.properties : [];
  const variables = fields.flatMap((field) => {
    const key = field.type === "Property" ? bindings.keyOf(field.key, field.computed) : undefined;
    return key !== undefined && field.value?.type === "Identifier"
      ? [{ keys: [key], declared: field.value }]
      : [];
  });
  if (item.type === "Identifier") variables.push({ keys: [], declared: item });

  const uses = variables.flatMap(({ keys, declared }) =>
    (certainty.readsOf(declared) ?? []).map((read) => {
      const chain = chainFrom(read, bindings);
      return { keys: [...keys, ...chain.keys], end: chain.end };
    }),
  );
  const mayChange = ({ keys, end }: (typeof uses)[number]): boolean =>
    keys.length === 0 || (end.parent!.type === "AssignmentExpression" && end.parent!.left === end);
  if (uses.some(mayChange)) return undefined;

  const runsEveryTurn = everyTurnOf(body);
  return uses.flatMap(({ keys, end }) => {
    if (!runsEveryTurn(end)) return [];
    const needed = isTakenForGranted(end) ? keys : keys.slice(0, -1);
    return needed.length === 0 ? [] : [{ path: [...path, EACH_ITEM, ...needed], node: end }];
  });
}

/** For all the traversals of one result. */
export function itemReads(
  traversals: readonly Traversal[],
  bindings: Bindings,
  certainty: Certainty,
): Read[] {
  const reads = traversals.map((traversal) => readsIn(traversal, bindings, certainty));
  if (reads.includes(undefined)) return [];
  return reads.flatMap((own = [], index) => {
    const { body } = traversals[index]!;
    const loop = isFunction(body.parent!) ? body.parent.parent! : body.parent!;
    return certainty.alwaysRuns(loop) ? own : [];
  });
}
