// Writes as JavaScript the TypeScript that does have a meaning at run time.
import type { Rewriter } from "../source/rewriter.ts";
import { isTypeOnly } from "./erase-types.ts";
import { syntaxError } from "./program-error.ts";
import { childrenOf, type Node, type NodeOf, staticKey, targetsOf, walk } from "./tree.ts";

type Mergeable = NodeOf<"TSEnumDeclaration" | "TSModuleDeclaration">;

export function lowerTypeScript(root: Node, out: Rewriter): void {
  walk(root, (node) => {
    if (isTypeOnly(node)) return false;
    if (node.type === "TSEnumDeclaration") lowerEnum(node, out);
    if (node.type === "TSModuleDeclaration") lowerNamespace(node, out);
    if (node.type === "MethodDefinition" && node.kind === "constructor") lowerParameterProperties(node, out);
    return true;
  });
}

function declaredNames(statement: Node): string[] {
  const node = statement.type === "ExportNamedDeclaration" ? statement.declaration : statement;
  if (!node || isTypeOnly(node)) return [];
  const targets = node.type === "VariableDeclaration" ? targetsOf(node) : "id" in node ? [node.id] : [];
  return targets.flatMap((target) => (target?.type === "Identifier" ? [target.name] : []));
}

/** Whether it adds to an earlier declaration of the same name. */
function isMerged(node: Mergeable, name: string): boolean {
  const statement = node.parent.type === "ExportNamedDeclaration" ? node.parent : node;
  return childrenOf(statement.parent).some(
    (sibling) => sibling.range[0] < statement.range[0] && declaredNames(sibling).includes(name),
  );
}

function lowerEnum(node: NodeOf<"TSEnumDeclaration">, out: Rewriter): void {
  const { name } = node.id;
  const merged = isMerged(node, name);
  const entries = merged ? undefined : constantEntries(node.body.members);
  if (entries) return out.replace(node.range, `let ${name} = { ${entries.join(", ")} };`);

  const mentioned = new Set<string>();
  for (const { initializer } of node.body.members) {
    if (initializer)
      walk(initializer, (inner) => void (inner.type === "Identifier" && mentioned.add(inner.name)));
  }
  const texts = new Set<string>();
  let pending = `${merged ? "" : `let ${name} = {}; `}{ `;
  let cursor = node.range[0];
  let next = "0";
  for (const { id, initializer } of node.body.members) {
    const key = staticKey(id, false)!;
    const property = `${name}[${JSON.stringify(key)}]`;
    if (initializer) {
      out.replace([cursor, initializer.range[0]], `${pending}${property} = (`);
      [pending, cursor] = ["); ", initializer.range[1]];
    } else pending += `${property} = ${next}; `;
    if (initializer && isText(initializer, texts)) texts.add(key);
    else pending += `${name}[${property}] = ${JSON.stringify(key)}; `;
    if (mentioned.has(key) && key !== name) pending += `const ${key} = ${property}; `;
    next = `${property} + 1`;
  }
  out.replace([cursor, node.range[1]], `${pending}}`);
}

/** The properties of an enum whose values are all literal or implied. Numbers also map back to their names. */
function constantEntries(members: readonly NodeOf<"TSEnumMember">[]): string[] | undefined {
  const entries: string[] = [];
  let next = 0;
  for (const { id, initializer } of members) {
    const key = JSON.stringify(staticKey(id, false));
    const value = initializer ? initializer.type === "Literal" && initializer.value : next;
    if (typeof value === "string") entries.push(`${key}: ${JSON.stringify(value)}`);
    else if (typeof value === "number") {
      entries.push(`${key}: ${value}`, `${value}: ${key}`);
      next = value + 1;
    } else return undefined;
  }
  return entries;
}

function isText(node: Node, textMembers: ReadonlySet<string>): boolean {
  if (node.type === "BinaryExpression" && node.operator === "+") {
    return isText(node.left, textMembers) || isText(node.right, textMembers);
  }
  if (node.type === "Identifier") return textMembers.has(node.name);
  if (node.type === "MemberExpression") return isText(node.property, textMembers);
  return node.type === "TemplateLiteral" || (node.type === "Literal" && typeof node.value === "string");
}

function lowerNamespace(node: NodeOf<"TSModuleDeclaration">, out: Rewriter): void {
  if (node.id.type !== "Identifier" || !node.body) {
    throw syntaxError("Write a dotted namespace as one namespace inside another.", node.range[0]);
  }
  const { name } = node.id;
  out.replace([node.range[0], node.body.range[0]], isMerged(node, name) ? ";" : `let ${name} = {}; `);
  for (const statement of node.body.body) {
    if (statement.type !== "ExportNamedDeclaration" || isTypeOnly(statement)) continue;
    const { declaration } = statement;
    if (!declaration || (declaration.type === "VariableDeclaration" && declaration.kind !== "const")) {
      throw syntaxError(
        "A namespace can export constants, functions, classes and enums.",
        statement.range[0],
      );
    }
    out.replace([statement.range[0], declaration.range[0]], "");
    const assignments = declaredNames(statement).map((member) => `;${name}.${member} = ${member};`);
    out.insert(statement.range[1], assignments.join(""));
  }
}

function lowerParameterProperties(constructor: NodeOf<"MethodDefinition">, out: Rewriter): void {
  const { params, body } = constructor.value;
  const names = params
    .flatMap((param) => (param.type === "TSParameterProperty" ? targetsOf(param.parameter) : []))
    .flatMap((target) => (target.type === "Identifier" ? [target.name] : []));
  if (!body || names.length === 0) return;
  const superCall = body.body.find(
    (statement) =>
      statement.type === "ExpressionStatement" &&
      statement.expression.type === "CallExpression" &&
      statement.expression.callee.type === "Super",
  );
  out.insert(constructor.parent.range[0] + 1, names.map((name) => `${name};`).join(""));
  const assignments = names.map((name) => `;this.${name} = ${name};`);
  out.insert(superCall?.range[1] ?? body.range[0] + 1, assignments.join(""));
}
