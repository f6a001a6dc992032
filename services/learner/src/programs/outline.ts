// Cuts a program into what anyone may see and pieces that may be private, so that showing it later needs no parser.
import { typeOfValue } from "@reprise/contracts";
import { isJsonObject, type Json } from "@reprise/util/json";
import type { TSESTree } from "@typescript-eslint/typescript-estree";
import { isCommonName, isCommonVariable, isConstant } from "../text/common-words.ts";
import { digest } from "../text/digest.ts";
import type { Calls } from "./calls.ts";
import { keyBeside, type Literal, nameAround, valueOf } from "./literals.ts";
import { keyOf, type Node, type Syntax, textOf } from "./syntax.ts";
import { isCodeOfTasks } from "./task-code.ts";

/** A longer program is no example. Its comments and values count, though they are taken out. */
const SOURCE_CHARS_MAX = 6000;
const MEMBERS_MAX = 40;
const DIGEST_CHARS = 12;
const QUERY =
  /^\s*(select|insert|update|delete|create|alter|drop|pragma|with)\s|^[a-z_]+\([a-z_*]|\b(SELECT|FROM|WHERE|VALUES|(GROUP|ORDER) BY)\b/;
const QUERY_KEY = /^(sql|query|statement)$/i;
const SEARCHES = new Set(
  "split match matchAll search startsWith endsWith includes indexOf lastIndexOf replace replaceAll".split(
    " ",
  ),
);
const UNSUPPORTED = new Set(["ClassBody", "TaggedTemplateExpression"]);

/** `pattern`: it is looked for in a result, or compared with one. `message`: it is thrown or logged. */
export type TextRole = "pattern" | "query" | "message" | "other";

/** `source` is how it was written, and `name` is what an argument that replaces it could be called. */
export type Piece =
  | string
  | { readonly kind: "variable"; readonly name: string; readonly isShorthand?: true }
  /** A key of `args`. It has a type if the run was given it. */
  | { readonly kind: "parameter"; readonly name: string; readonly type: string | undefined }
  | { readonly kind: "secret"; readonly name: string; readonly type: string }
  | {
      readonly kind: "key";
      readonly text: string;
      readonly source: string;
      readonly place: "dot" | "brackets" | "object";
    }
  | { readonly kind: "value"; readonly name: string; readonly value: Json; readonly source: string }
  | { readonly kind: "number"; readonly source: string }
  | { readonly kind: "regex"; readonly pattern: string; readonly flags: string }
  /** It has no `source` if it is a part of a template. */
  | {
      readonly kind: "text";
      readonly name: string;
      readonly text: string;
      readonly role: TextRole;
      readonly source?: string;
    };

export interface Outline {
  /** The same for a program and for an example that was made from it, whatever values were taken out. */
  readonly form: string;
  /** The fields and methods that it uses, as far as their names are common. */
  readonly members: readonly string[];
  /** Absent if it cannot serve as an example. */
  readonly pieces?: readonly Piece[] | undefined;
}

interface Cut {
  readonly range: readonly [number, number];
  readonly pieces: readonly Piece[];
}

interface Program {
  readonly syntax: Syntax;
  readonly literals: ReadonlyMap<Node, Literal>;
  readonly toolNames: ReadonlySet<string>;
  readonly args: Json;
}

const isNamed = (node: Node | null | undefined, name: string): boolean =>
  node?.type === "Identifier" && node.name === name;

const variable = (name: string): Piece => (isCommonVariable(name) ? name : { kind: "variable", name });

/** The whole text that this one is joined into. */
function joined(node: Node): Node {
  const { parent } = node;
  const isJoin =
    node.type === "TemplateElement" || (parent?.type === "BinaryExpression" && parent.operator === "+");
  return parent && isJoin ? joined(parent) : node;
}

function roleOf(node: Node, { text }: Syntax): TextRole {
  const whole = joined(node);
  const { parent } = whole;
  if (parent?.type === "CallExpression" || parent?.type === "NewExpression") {
    const { callee } = parent;
    const name = callee.type === "MemberExpression" ? keyOf(callee) : text.slice(...callee.range);
    if (name?.endsWith("Error") || (callee.type === "MemberExpression" && isNamed(callee.object, "console")))
      return "message";
    if (parent.arguments[0] === whole && (name === "RegExp" || SEARCHES.has(name ?? ""))) return "pattern";
    if (name === "follow" && isCodeOfTasks(text)) return "pattern";
  }
  if (parent?.type === "BinaryExpression" || parent?.type === "SwitchCase") return "pattern";
  const written = text.slice(whole.range[0] + 1, whole.range[1]);
  const isQuery =
    QUERY.test(written) || (QUERY_KEY.test(nameAround(whole) ?? "") && new RegExp(QUERY, "i").test(written));
  return isQuery ? "query" : "other";
}

function keyPiece(holder: TSESTree.Property | TSESTree.MemberExpression, key: Node, program: Program): Piece {
  const { syntax, toolNames, args } = program;
  const source = syntax.text.slice(...key.range);
  const text = keyOf(holder) ?? source;
  const declarator = holder.parent.parent;
  const owner =
    holder.type === "MemberExpression"
      ? holder.object
      : declarator?.type === "VariableDeclarator" && declarator.id === holder.parent
        ? declarator.init
        : undefined;
  if (isNamed(owner, "args")) {
    const given = isJsonObject(args) && Object.hasOwn(args, text) ? args[text] : undefined;
    return { kind: "parameter", name: text, type: given === undefined ? undefined : typeOfValue(given) };
  }
  if (toolNames.has(text) || isCommonName(text)) return source;
  return {
    kind: "key",
    text,
    source,
    place: holder.computed ? "brackets" : holder.type === "Property" ? "object" : "dot",
  };
}

function isBound({ parent }: Node): boolean {
  const holder = parent?.type === "UnaryExpression" ? parent.parent : parent;
  if (holder?.type === "BinaryExpression") return /^[<>]=?$/.test(holder.operator);
  const callee = holder?.type === "CallExpression" ? holder.callee : undefined;
  return callee?.type === "MemberExpression" && keyOf(callee) === "slice";
}

/** A text, a number or a list of those, as one piece. */
function valuePiece(node: Node, { syntax, literals }: Program): Piece | undefined {
  const source = syntax.text.slice(...node.range);
  const literal = literals.get(node);
  const name = literal?.key ?? keyBeside(syntax, node) ?? nameAround(node) ?? "";
  if (literal?.secrets.length) return { kind: "secret", name, type: typeOfValue(literal.value) };
  const text = textOf(node);
  if (text !== undefined) {
    const role = roleOf(node, syntax);
    if (literal && role !== "query") return { kind: "value", name, value: text, source };
    return isConstant(text) ? source : { kind: "text", name, text, role, source };
  }
  const value = valueOf(node);
  if (typeof value === "boolean") return source;
  const isData = literal !== undefined || node.type === "ArrayExpression" || /(^id|_id|Id|ID)s?$/.test(name);
  if (value !== undefined && isData) return { kind: "value", name, value, source };
  if (node.type !== "Literal") return undefined;
  if ("regex" in node) return { kind: "regex", ...node.regex };
  // A digit is syntax, as in `toFixed(2)`, unless it may be the 5 of "the top 5" or "more than 5".
  const isSyntax = isBound(node) ? /^[01]$/.test(source) : /^\d$/.test(source);
  return node.value === null || isSyntax ? source : { kind: "number", source };
}

function cutOf(node: Node, program: Program): Cut | undefined {
  const { parent, range } = node;
  if (node.type === "Property" && node.shorthand) {
    const name = keyOf(node) ?? "";
    const [key, value] = [keyPiece(node, node.key, program), variable(name)];
    return {
      range: node.key.range,
      pieces: key === value ? [key] : [key, { kind: "variable", name, isShorthand: true }],
    };
  }
  if (node.type === "TemplateElement") {
    const text = {
      kind: "text",
      name: nameAround(joined(node)) ?? "",
      text: node.value.cooked ?? "",
      role: roleOf(node, program.syntax),
    } as const;
    return { range: [range[0] + 1, range[1] - (node.tail ? 1 : 2)], pieces: text.text === "" ? [] : [text] };
  }
  const isKey =
    (parent?.type === "Property" && parent.key === node) ||
    (parent?.type === "MemberExpression" && parent.property === node);
  const isTaskId =
    parent?.type === "MemberExpression" &&
    isNamed(parent.object, "deps") &&
    isCodeOfTasks(program.syntax.text);
  const id = isKey && isTaskId ? keyOf(parent) : undefined;
  if (id !== undefined) {
    const quote = isKey && parent.computed ? '"' : "";
    return { range, pieces: [quote, variable(id), quote] };
  }
  if (isKey && (!parent.computed || keyOf(parent) !== undefined))
    return { range, pieces: [keyPiece(parent, node, program)] };
  const piece = node.type === "Identifier" ? variable(node.name) : valuePiece(node, program);
  return piece === undefined ? undefined : { range, pieces: [piece] };
}

/** Erased types and comments leave gaps, and an implied `return` brings a semicolon of its own. */
const tidied = (code: string): string =>
  code
    .replace(/\s*\n/g, "\n")
    .replace(/;(\s*);return /g, (_, space: string) => `;${space || " "}return `)
    .replace(/(?<=\S) {2,}/g, " ")
    .replace(/(?<=\S) (?=[,;)])/g, "");

function piecesOf(program: Program): Piece[] {
  const { text, nodes, program: root } = program.syntax;
  const comments = (root.comments ?? []).map(({ range, value }): Cut => ({
    range,
    pieces: value.includes("\n") ? ["\n"] : [],
  }));
  const cuts = [...nodes.flatMap((node) => cutOf(node, program) ?? []), ...comments];
  const pieces: Piece[] = [];
  let [code, cursor] = ["", 0];
  for (const { range, pieces: own } of cuts.sort((a, b) => a.range[0] - b.range[0])) {
    if (range[0] < cursor) continue;
    code += text.slice(cursor, range[0]);
    cursor = range[1];
    for (const piece of own) {
      if (typeof piece === "string") code += piece;
      else {
        pieces.push(tidied(code), piece);
        code = "";
      }
    }
  }
  return [...pieces, tidied(code + text.slice(cursor))];
}

/** `readsArgsByName`: the program would not notice a further key in `args`. */
export function outlineOf(
  syntax: Syntax,
  found: Calls & { readonly literals: readonly Literal[]; readonly readsArgsByName: boolean },
  args: Json,
): Outline {
  const { sites, isOpen, literals, readsArgsByName } = found;
  const toolNames = new Set(sites.flatMap(({ path }) => path));
  const accesses = syntax.nodes.filter((node) => node.type === "MemberExpression");
  const methods = accesses.filter(
    (node) => node.parent.type === "CallExpression" && node.parent.callee === node,
  );
  const patterns = syntax.nodes.flatMap((node) =>
    node.type === "Property" && node.parent.type === "ObjectPattern" ? [node] : [],
  );
  const names = [...accesses.filter(({ object }) => !isNamed(object, "args")), ...patterns].flatMap(
    (node) => keyOf(node) ?? [],
  );
  const isFit =
    readsArgsByName &&
    !isOpen &&
    syntax.text.length <= SOURCE_CHARS_MAX &&
    !syntax.nodes.some(({ type }) => UNSUPPORTED.has(type)) &&
    !accesses.some(({ object, computed }) => computed && isNamed(object, "args"));
  return {
    form: digest(JSON.stringify([[...toolNames], methods.map(keyOf)])).slice(0, DIGEST_CHARS),
    members: [...new Set(names)]
      .filter((name) => /^\w{2,30}$/.test(name) && !toolNames.has(name) && isCommonName(name))
      .slice(0, MEMBERS_MAX),
    pieces: isFit
      ? piecesOf({ syntax, literals: new Map(literals.map((each) => [each.node, each])), toolNames, args })
      : undefined,
  };
}
