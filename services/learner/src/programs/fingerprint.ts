import { digest } from "../text/digest.ts";
import { keyOf, type Node, type Syntax, textOf } from "./syntax.ts";

/** Fields that record how something was written, rather than what it does. */
const IGNORED_FIELDS = new Set(["range", "loc", "parent", "comments", "tokens", "raw", "directive"]);

const isNode = (value: unknown): value is Node =>
  typeof value === "object" && value !== null && "type" in value;

/** The same for programs that differ only in comments, layout, quoting and the names of their variables. */
export function fingerprint({ program, variables }: Syntax): string {
  const numbers = new Map<unknown, number>();

  const shapeOfNode = (node: Node): unknown => {
    const variable = variables.get(node);
    if (variable) return ["local", numbers.get(variable) ?? numbers.set(variable, numbers.size).size - 1];
    const text = node.parent?.type === "TaggedTemplateExpression" ? undefined : textOf(node);
    if (text !== undefined) return ["text", text];
    if (node.type === "VariableDeclaration") return [node.kind === "var", shapeOf(node.declarations)];
    if (node.type === "MemberExpression") {
      return ["member", shapeOf(node.object), keyOf(node) ?? shapeOf(node.property), node.optional];
    }
    if (node.type === "Property") return [node.kind, keyOf(node) ?? shapeOf(node.key), shapeOf(node.value)];
    return Object.entries(node).flatMap(([field, value]) =>
      IGNORED_FIELDS.has(field) ? [] : [shapeOf(value)],
    );
  };

  const shapeOf = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.filter((item) => item?.type !== "EmptyStatement").map(shapeOf);
    if (isNode(value)) return shapeOfNode(value);
    return typeof value === "bigint" ? String(value) : value;
  };

  return digest(JSON.stringify(shapeOf(program)));
}
