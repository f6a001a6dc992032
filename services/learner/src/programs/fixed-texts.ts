// Finds the texts that reach a program's calls without being parameters, such as `notes.txt` in `${dir}/notes.txt`.
import { simpleTraverse } from "@typescript-eslint/typescript-estree";
import { findCalls } from "./calls.ts";
import { type Node, type Syntax, textOf } from "./syntax.ts";

const TEXTS_MAX = 12;
const TEXT_CHARS_MAX = 120;

function callsOf({ variables }: Syntax, name: Node | null): Node[] {
  const uses = (name && variables.get(name)?.references) ?? [];
  return uses.flatMap(({ identifier: { parent } }) => (parent.type === "CallExpression" ? [parent] : []));
}

/** What a function's parameters may be given: a helper's arguments, or the items of the array that calls it back. */
function inputsOf(syntax: Syntax, fn: Node): Node[] {
  const { parent } = fn;
  const name =
    fn.type === "FunctionDeclaration" ? fn.id : parent?.type === "VariableDeclarator" ? parent.id : null;
  return [...callsOf(syntax, name), parent].flatMap((call) =>
    call?.type === "CallExpression" ? [call.callee, ...call.arguments.filter((one) => one !== fn)] : [],
  );
}

/** The expressions that a variable gets its values from. */
function sourcesOf(syntax: Syntax, identifier: Node): Node[] {
  const variable = syntax.variables.get(identifier);
  if (!variable) return [];
  const inputs = variable.defs.flatMap(({ type, node }) =>
    type === "Parameter" ? inputsOf(syntax, node) : [],
  );
  return [...inputs, ...variable.references.flatMap(({ writeExpr }) => writeExpr ?? [])];
}

function isKey(node: Node): boolean {
  const { parent } = node;
  if (parent?.type === "Property") return parent.key === node;
  return parent?.type === "MemberExpression" && parent.property === node;
}

/** In source order. Separators and other punctuation are left out. */
export function findFixedTexts(syntax: Syntax): string[] {
  const sources = new Set<Node>(findCalls(syntax).sites.flatMap(({ call }) => call.arguments[0] ?? []));
  const followed = new Set<unknown>();
  const reached = new Set<Node>();
  const enter = (node: Node): void => {
    reached.add(node);
    const variable = syntax.variables.get(node);
    if (followed.has(variable)) return;
    followed.add(variable);
    for (const source of sourcesOf(syntax, node)) sources.add(source);
  };
  // A set is also iterated over what is added meanwhile.
  for (const source of sources) if (!reached.has(source)) simpleTraverse(source, { enter });
  const texts = syntax.nodes
    .filter((node) => reached.has(node) && !isKey(node))
    .map((node) => (node.type === "TemplateElement" ? node.value.cooked : textOf(node)) ?? "")
    .filter((text) => /[\p{L}\p{N}]/u.test(text))
    .map((text) => text.trim().slice(0, TEXT_CHARS_MAX).toWellFormed());
  return [...new Set(texts)].slice(0, TEXTS_MAX);
}
