// Turns each form in which models write a program into a body that returns its result.
import { SCOPE_NAMES } from "@reprise/contracts";
import type { Rewriter } from "../source/rewriter.ts";
import { isTypeOnly } from "./erase-types.ts";
import type { ParsedSource } from "./parse.ts";
import { syntaxError } from "./program-error.ts";
import { findToken, type FunctionNode, isFunction, type Node, type NodeOf, staticKey, walk } from "./tree.ts";

interface NamedFunction {
  readonly name: string;
  readonly node: FunctionNode;
}

export function returnResult({ root }: ParsedSource, out: Rewriter, freePrefix: string): void {
  const statements = root.body.body.filter((node) => !isNoOp(node));
  const exported = removeExports(statements, out, `${freePrefix}default`);
  if (runsDirectly(root.body, ({ type }) => type === "ReturnStatement")) return;

  const running = statements.map(withoutExport).filter((node) => node.type !== "ExportNamedDeclaration");
  const functions = running.flatMap(namedFunction);
  const last = running.findLast((node) => node.type !== "FunctionDeclaration");
  const final = last?.type === "ExpressionStatement" ? last : undefined;
  const append = (expression: string): void => out.insert(out.original.length, `\n;return ${expression};`);
  const call = ({ name, node }: NamedFunction): void => append(`${name}(${argumentsFor(node)})`);

  if (exported) {
    const entry = exported.node ?? functions.find(({ name }) => name === exported.name)?.node;
    if (!entry) return append(exported.name);
    const isCalledHere = running.some((one) => runsDirectly(one, (node) => isCallOf(node, exported.name)));
    if (!isCalledHere) return call({ name: exported.name, node: entry });
  }
  if (final && isFunction(final.expression)) {
    const end = final.range[1] - (out.original[final.range[1] - 1] === ";" ? 1 : 0);
    return out.wrap([final.range[0], end], ";return (", `)(${argumentsFor(final.expression)})`);
  }
  if (final) return out.wrap(final.range, ";return ", "");
  const entry = running.length === 1 ? functions[0] : functions.find((one) => isUncalledMain(one, root));
  if (entry) call(entry);
}

function isNoOp(statement: Node): boolean {
  const isPragma = statement.type === "ExpressionStatement" && statement.directive === "use strict";
  return isPragma || statement.type === "EmptyStatement" || isTypeOnly(statement);
}

/** Whether the statement holds such a node, outside the functions that it defines. */
function runsDirectly(statement: Node, matches: (node: Node) => boolean): boolean {
  let found = false;
  walk(statement, (node) => {
    found ||= matches(node);
    return !found && !isFunction(node);
  });
  return found;
}

function isCallOf(node: Node, name: string): boolean {
  return node.type === "CallExpression" && node.callee.type === "Identifier" && node.callee.name === name;
}

/** A program that declares `main` and never mentions it again means it to run. */
function isUncalledMain({ name }: NamedFunction, root: Node): boolean {
  if (name !== "main") return false;
  let mentions = 0;
  walk(root, (node) => void (node.type === "Identifier" && node.name === name && mentions++));
  return mentions === 1;
}

function withoutExport(statement: Node): Node {
  const isExport =
    statement.type === "ExportNamedDeclaration" || statement.type === "ExportDefaultDeclaration";
  return (isExport && statement.declaration) || statement;
}

function namedFunction(statement: Node): NamedFunction[] {
  if (statement.type === "FunctionDeclaration" && statement.id)
    return [{ name: statement.id.name, node: statement }];
  if (statement.type !== "VariableDeclaration" || statement.declarations.length > 1) return [];
  const { id, init } = statement.declarations[0]!;
  return id.type === "Identifier" && init && isFunction(init) ? [{ name: id.name, node: init }] : [];
}

interface DefaultExport {
  readonly name: string;
  readonly node: FunctionNode | undefined;
}

function removeExports(
  statements: readonly Node[],
  out: Rewriter,
  spareName: string,
): DefaultExport | undefined {
  let exported: DefaultExport | undefined;
  for (const statement of statements) {
    const [start] = statement.range;
    if (statement.type === "ImportDeclaration" || ("source" in statement && statement.source)) {
      throw syntaxError(
        "A program cannot import. Its tools are already in scope, as mcp.<server>.<tool>().",
        start,
      );
    }
    if (statement.type === "ExportNamedDeclaration") {
      out.replace([start, statement.declaration?.range[0] ?? statement.range[1]], ";");
      const alias = statement.specifiers.find((one) => staticKey(one.exported, false) === "default");
      if (alias) exported = { name: staticKey(alias.local, false)!, node: undefined };
    }
    if (statement.type === "ExportDefaultDeclaration") {
      if (exported) throw syntaxError("A program can have only one default export.", start);
      exported = nameDefaultExport(statement, out, spareName);
    }
  }
  return exported;
}

function nameDefaultExport(
  statement: NodeOf<"ExportDefaultDeclaration">,
  out: Rewriter,
  spareName: string,
): DefaultExport {
  const { declaration, range } = statement;
  const node = isFunction(declaration) ? declaration : undefined;
  if (declaration.type === "Identifier") {
    out.replace(range, ";");
    return { name: declaration.name, node };
  }
  // The parser supplies the keywords before a lone function that has no name.
  const start = Math.max(range[0], 0);
  const end = range[0] < 0 ? 0 : findToken(out.original, "default", start) + "default".length;
  if (declaration.type === "FunctionDeclaration" && declaration.id) {
    out.replace([start, end], ";");
    return { name: declaration.id.name, node };
  }
  out.replace([start, end], `;const ${spareName} = `);
  out.insert(range[1], ";");
  return { name: spareName, node };
}

/** An entry function gets what its parameters name. Any other first parameter gets the run's arguments. */
function argumentsFor({ params }: FunctionNode): string {
  const inScope = (name: string | undefined): boolean => name !== undefined && SCOPE_NAMES.includes(name);
  const values = params.map((param, index) => {
    const target = param.type === "AssignmentPattern" ? param.left : param;
    if (target.type === "Identifier" && inScope(target.name)) return target.name;
    if (target.type === "ObjectPattern") {
      const keys = target.properties.map((one) =>
        one.type === "Property" ? staticKey(one.key, one.computed) : "",
      );
      if (keys.every(inScope) && keys.some((key) => key === "mcp" || key === "args"))
        return `{ ${keys.join(", ")} }`;
    }
    return index === 0 ? "args" : "undefined";
  });
  return values.join(", ");
}
