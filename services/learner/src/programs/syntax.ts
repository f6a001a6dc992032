import { analyze, type Variable } from "@typescript-eslint/scope-manager";
import { parse, simpleTraverse, type TSESTree } from "@typescript-eslint/typescript-estree";
import { recentlyRead } from "./recently-read.ts";

export type Node = TSESTree.Node;

export interface Syntax {
  readonly text: string;
  /** In source order, each with its `parent`. */
  readonly nodes: readonly Node[];
  readonly program: TSESTree.Program;
  /** What each identifier that names a local variable refers to. */
  readonly variables: ReadonlyMap<Node, Variable>;
  /** The identifiers that refer to something the program did not declare. */
  readonly globals: readonly TSESTree.Identifier[];
}

function syntaxOf(text: string): Syntax {
  const program = parse(text, { range: true, comment: true, sourceType: "module" });
  const nodes: Node[] = [];
  simpleTraverse(program, { enter: (node) => void nodes.push(node) }, true);
  const { scopes, globalScope } = analyze(program, { sourceType: "module", lib: [] });
  const variables = new Map<Node, Variable>();
  for (const variable of scopes.flatMap((scope) => scope.variables)) {
    if (variable.defs.length === 0) continue;
    for (const identifier of variable.identifiers) variables.set(identifier, variable);
    for (const { identifier } of variable.references) variables.set(identifier, variable);
  }
  const globals = (globalScope?.through ?? []).flatMap(({ identifier }) =>
    identifier.type === "Identifier" ? [identifier] : [],
  );
  return { text, program, nodes: nodes.sort((a, b) => a.range[0] - b.range[0]), variables, globals };
}

/** `text` is a function's body in plain JavaScript, as the analyzer's normalizer gives it. */
export const parseProgram: (text: string) => Syntax = recentlyRead(syntaxOf);

export function textOf(node: Node): string | undefined {
  if (node.type === "Literal") return typeof node.value === "string" ? node.value : undefined;
  const isPlainTemplate = node.type === "TemplateLiteral" && node.expressions.length === 0;
  return isPlainTemplate ? (node.quasis[0]?.value.cooked ?? undefined) : undefined;
}

/** The name of a property or a member, however it is spelt, unless it is worked out at run time. */
export function keyOf(node: TSESTree.Property | TSESTree.MemberExpression): string | undefined {
  const key = node.type === "Property" ? node.key : node.property;
  return !node.computed && key.type === "Identifier" ? key.name : textOf(key);
}

/** What a variable that is never assigned again starts as. */
export function initialValue({ variables }: Syntax, identifier: Node): Node | undefined {
  const variable = variables.get(identifier);
  const declarator = variable?.defs[0]?.node;
  if (declarator?.type !== "VariableDeclarator" || declarator.id.type !== "Identifier") return undefined;
  const isFixed = variable?.references.every((reference) => !reference.isWrite() || reference.init);
  return isFixed && variable?.defs.length === 1 && declarator.init ? declarator.init : undefined;
}
