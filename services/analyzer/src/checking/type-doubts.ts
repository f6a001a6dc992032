// TypeScript's own diagnostics object to much that works, such as adding a field to `{}`. These rules ask only about
// what goes to a tool or comes from one.
import ts from "typescript";
import { fieldsSentence, quoted, withArticle } from "./wording.ts";

/** What a file of declarations is about. */
export interface ToolFile {
  readonly tool: string;
  readonly isObserved: boolean;
}

interface Doubt {
  readonly node: ts.Node;
  readonly message: string;
}

const { SyntaxKind, TypeFlags } = ts;
const TESTING_OPERATORS: ReadonlySet<ts.SyntaxKind> = new Set([
  SyntaxKind.QuestionQuestionToken,
  SyntaxKind.BarBarToken,
  SyntaxKind.AmpersandAmpersandToken,
  SyntaxKind.EqualsEqualsToken,
  SyntaxKind.EqualsEqualsEqualsToken,
  SyntaxKind.ExclamationEqualsToken,
  SyntaxKind.ExclamationEqualsEqualsToken,
]);
const ORIGIN_HOPS_MAX = 32;

function nodesOf(file: ts.SourceFile): ts.Node[] {
  const nodes: ts.Node[] = [];
  const visit = (node: ts.Node): void => {
    nodes.push(node);
    ts.forEachChild(node, visit);
  };
  visit(file);
  return nodes;
}

/** As in `r.x ?? r.y`, `r.x?.y` and `if (r.x)`, which expect that the field may be missing. */
function isTested(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isParenthesizedExpression(parent)) return isTested(parent);
  if (ts.isBinaryExpression(parent)) return TESTING_OPERATORS.has(parent.operatorToken.kind);
  if (ts.isConditionalExpression(parent)) return parent.condition === node;
  if ("questionDotToken" in parent && parent.questionDotToken) return parent.getStart() === node.getStart();
  if (ts.isCallExpression(parent)) return parent.expression.getText() === "Array.isArray";
  return [ts.isIfStatement, ts.isWhileStatement, ts.isTypeOfExpression, ts.isPrefixUnaryExpression].some(
    (is) => is(parent),
  );
}

function isAssigned(node: ts.Node): boolean {
  const { parent } = node;
  if (!ts.isBinaryExpression(parent) || parent.left !== node) return false;
  const { kind } = parent.operatorToken;
  return kind >= SyntaxKind.FirstAssignment && kind <= SyntaxKind.LastAssignment;
}

/** The name that an expression reads: `x` of `x`, `r.x` and `r["x"]`. */
function nameOf(node: ts.Node): ts.MemberName | ts.StringLiteralLike | undefined {
  if (ts.isPropertyAccessExpression(node)) return node.name;
  if (!ts.isElementAccessExpression(node)) return ts.isIdentifier(node) ? node : undefined;
  return ts.isStringLiteralLike(node.argumentExpression) ? node.argumentExpression : undefined;
}

/** The fields that `Object.assign(r, { x })` adds. */
function mergedNames(node: ts.Node): string[] {
  if (!ts.isCallExpression(node) || node.expression.getText() !== "Object.assign") return [];
  return node.arguments
    .filter(ts.isObjectLiteralExpression)
    .flatMap(({ properties }) => properties.flatMap(({ name }) => (name && "text" in name ? name.text : [])));
}

const alternativesOf = (type: ts.Type): readonly ts.Type[] => (type.isUnion() ? type.types : [type]);

class Rules {
  readonly #checker: ts.TypeChecker;
  readonly #toolFiles: ReadonlyMap<string, ToolFile>;
  /** The program knows better than the types about the fields and variables that it tests or assigns. */
  readonly #ownNames: ReadonlySet<string | undefined>;
  readonly #reassigned: ReadonlySet<string | undefined>;

  constructor(nodes: readonly ts.Node[], checker: ts.TypeChecker, toolFiles: ReadonlyMap<string, ToolFile>) {
    this.#checker = checker;
    this.#toolFiles = toolFiles;
    const named = nodes.filter((node) => nameOf(node));
    const namesOf = (list: readonly ts.Node[]) => new Set(list.map((node) => nameOf(node)?.text));
    const own = namesOf(named.filter((node) => isTested(node) || isAssigned(node)));
    // As in `const problem = r.error; if (problem) ...`.
    const keptInOwn = named.filter(
      ({ parent }) => ts.isVariableDeclaration(parent) && own.has(nameOf(parent.name)?.text ?? ""),
    );
    this.#ownNames = new Set([...own, ...namesOf(keptInOwn), ...nodes.flatMap(mergedNames)]);
    this.#reassigned = namesOf(named.filter(isAssigned));
  }

  doubtAbout(node: ts.Node): Doubt | undefined {
    if (ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node)) {
      const name = nameOf(node);
      return name && this.#checkField(node.expression, name);
    }
    if (ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent)) {
      const name = node.propertyName ?? node.name;
      const isPlain = ts.isIdentifier(name) && !node.initializer && !node.dotDotDotToken;
      return isPlain ? this.#checkField(node.parent, name) : undefined;
    }
    return ts.isPropertyAssignment(node) || ts.isShorthandPropertyAssignment(node)
      ? this.#checkArgument(node)
      : undefined;
  }

  #checkField(owner: ts.Node, node: ts.MemberName | ts.StringLiteralLike): Doubt | undefined {
    const field = node.text;
    if (this.#ownNames.has(field) || this.#reassigned.has(nameOf(owner)?.text ?? "")) return undefined;
    const type = this.#checker.getTypeAtLocation(owner);
    const isPromise = type.getSymbol()?.name === "Promise" && ts.isExpression(owner);
    if (isPromise && !this.#mayHave(type, field))
      return { node: owner, message: `This is a promise, which has no field ${quoted(field)}. Add await.` };
    const kind = this.#kindOf(type);
    const origin = kind && this.#originOf(owner);
    if (!origin || alternativesOf(type).some((one) => this.#mayHave(one, field))) return undefined;
    const source = origin.isObserved
      ? `the results of ${origin.tool} so far`
      : `the schema of ${origin.tool}`;
    if (kind !== "object")
      return {
        node,
        message: `Going by ${source}, this is ${withArticle(kind)}, which has no field ${quoted(field)}.`,
      };
    const fields = new Set(
      alternativesOf(type).flatMap((one) => one.getProperties().map(({ name }) => name)),
    );
    return {
      node,
      message: `Going by ${source}, this has no field ${quoted(field)}. ${fieldsSentence([...fields], field)}`,
    };
  }

  /** A value from one tool that is given to another, which wants a different kind. */
  #checkArgument(field: ts.PropertyAssignment | ts.ShorthandPropertyAssignment): Doubt | undefined {
    const input = this.#checker.getContextualType(field.parent);
    const taker = input && this.#declarerOf(input);
    if (!taker || !(ts.isIdentifier(field.name) || ts.isStringLiteral(field.name))) return undefined;
    const value = ts.isPropertyAssignment(field) ? field.initializer : field.name;
    const property = input.getProperty(field.name.text);
    if (!property || this.#reassigned.has(nameOf(value)?.text ?? "") || !this.#originOf(value))
      return undefined;
    const wanted = this.#kindOf(this.#checker.getTypeOfSymbol(property));
    const given = this.#kindOf(this.#checker.getTypeAtLocation(value));
    if (!wanted || !given || wanted === given) return undefined;
    const subject = `${quoted(field.name.text)} in the input of ${taker.tool}`;
    return {
      node: field,
      message: `${subject} must be ${withArticle(wanted)}, and this is ${withArticle(given)}.`,
    };
  }

  #mayHave(type: ts.Type, field: string): boolean {
    const apparent = this.#checker.getApparentType(type);
    if (field in Object.prototype || apparent.getStringIndexType() || apparent.getProperty(field))
      return true;
    // An object with no fields at all is one about which nothing is known.
    return apparent.getProperties().length === 0 || (/^\d+$/.test(field) && !!apparent.getNumberIndexType());
  }

  /** JSON's name for the type, if all its alternatives have the same one. */
  #kindOf(type: ts.Type): string | undefined {
    const [kind, ...others] = alternativesOf(type).map((one) => {
      if (one.flags & TypeFlags.StringLike) return "string";
      if (one.flags & TypeFlags.NumberLike) return "number";
      if (one.flags & TypeFlags.BooleanLike) return "boolean";
      if (this.#checker.isArrayType(one) || this.#checker.isTupleType(one)) return "array";
      return this.#declarerOf(one) && "object";
    });
    return others.every((other) => other === kind) ? kind : undefined;
  }

  #declarerOf(type: ts.Type): ToolFile | undefined {
    return this.#fileOf(alternativesOf(type)[0]!.getSymbol());
  }

  #fileOf(symbol: ts.Symbol | undefined): ToolFile | undefined {
    return this.#toolFiles.get(symbol?.declarations?.[0]?.getSourceFile().fileName ?? "");
  }

  /** The tool that a value came from. An object's type says so, and a string or an array has to be traced. */
  #originOf(start: ts.Node): ToolFile | undefined {
    let node: ts.Node | undefined = start;
    for (let hops = 0; node && hops < ORIGIN_HOPS_MAX; hops++) {
      const origin = this.#declarerOf(this.#checker.getTypeAtLocation(node));
      if (origin) return origin;
      node = this.#sourceOf(node);
    }
    return undefined;
  }

  #sourceOf(node: ts.Node): ts.Node | undefined {
    if (ts.isObjectBindingPattern(node) || ts.isBindingElement(node)) return node.parent;
    if (ts.isVariableDeclaration(node)) return node.initializer;
    if (!ts.isIdentifier(node)) return "expression" in node ? (node.expression as ts.Node) : undefined;
    const symbol = ts.isShorthandPropertyAssignment(node.parent)
      ? this.#checker.getShorthandAssignmentValueSymbol(node.parent)
      : this.#checker.getSymbolAtLocation(node);
    return symbol?.valueDeclaration;
  }
}

/** In source order. `toolFiles` are keyed by their names. */
export function findDoubts(
  file: ts.SourceFile,
  checker: ts.TypeChecker,
  toolFiles: ReadonlyMap<string, ToolFile>,
): IteratorObject<Doubt> {
  const nodes = nodesOf(file).slice(1);
  const rules = new Rules(nodes, checker, toolFiles);
  return nodes
    .values()
    .map((node) => rules.doubtAbout(node))
    .filter((doubt) => doubt !== undefined);
}
