import { type CapabilityParameter, DEFAULT_LIMITS, typeOfValue } from "@reprise/contracts";
import { normalize } from "@reprise/language/syntax";
import { isJsonObject, type Json, sameJson } from "@reprise/util/json";
import { findCalls } from "./calls.ts";
import { fingerprint } from "./fingerprint.ts";
import { findFixedTexts } from "./fixed-texts.ts";
import { withoutPassedGuard } from "./guard.ts";
import { DEFAULT_CHARS_MAX, findLiterals, type Literal } from "./literals.ts";
import { type Outline, outlineOf } from "./outline.ts";
import { recentlyRead } from "./recently-read.ts";
import { holdsSecret, isNamedSecret, SECRET_CHARS_MIN, secretsIn } from "./secrets.ts";
import { keyOf, type Node, parseProgram, type Syntax, textOf } from "./syntax.ts";

const PARAMETERS_MAX = 50;

const normalized = recentlyRead((code) => normalize(code, DEFAULT_LIMITS.nestingDepth));

/** What a program can reach, as far as its text shows. */
export interface CallTargets {
  /** Each from the server's name on. A capability's starts with `cap`. */
  readonly paths: readonly (readonly string[])[];
  readonly isOpen: boolean;
  /** What reaches its calls without being a parameter. Programs that an earlier version stored lack it. */
  readonly fixedTexts?: readonly string[];
}

export type Generalized = { readonly secrets: readonly string[] } & (
  | {
      readonly kind: "general";
      /** Reads each parameter from `args`. */
      readonly code: string;
      readonly fingerprint: string;
      readonly parameters: readonly CapabilityParameter[];
      readonly reach: CallTargets;
      readonly outline: Outline;
    }
  | { readonly kind: "unsupported"; readonly reason: string }
);

function parameterOf(name: string, value: Json, isSecret: boolean): CapabilityParameter {
  const isKept = !isSecret && JSON.stringify(value).length <= DEFAULT_CHARS_MAX;
  return { name, type: typeOfValue(value), ...(isKept && { default: value }) };
}

function keysReadFrom(node: Node): (string | undefined)[] {
  const { parent } = node;
  if (parent?.type === "MemberExpression" && parent.object === node) return [keyOf(parent)];
  if (parent?.type !== "VariableDeclarator" || parent.id.type !== "ObjectPattern") return [undefined];
  return parent.id.properties.map((property) => (property.type === "Property" ? keyOf(property) : undefined));
}

/** The keys of `args` that the program reads, or nothing if it takes `args` whole and would notice another one. */
function keysRead({ globals, variables }: Syntax): Set<string> | undefined {
  if ([...variables.values()].some(({ name }) => name === "args")) return undefined;
  const read = globals.filter(({ name }) => name === "args").flatMap(keysReadFrom);
  return read.every((key) => key !== undefined) ? new Set(read) : undefined;
}

/** One value under one key is one parameter, however often it is written. Another value is `id2`, then `id3`. */
function nameAll(literals: readonly Literal[], taken: Set<string>): Map<Literal, string> {
  const names = new Map<Literal, string>();
  for (const literal of literals) {
    const twin = [...names].find(
      ([other]) => other.key === literal.key && sameJson(other.value, literal.value),
    );
    const stem = literal.key === "" || literal.key in {} ? `${literal.key}Value` : literal.key;
    let name = twin?.[1] ?? stem;
    for (let n = 2; !twin && taken.has(name); n++) name = `${stem}${n}`;
    taken.add(name);
    names.set(literal, name);
  }
  return names;
}

function parameterAccess(node: Node, name: string): string {
  const member = /^[A-Za-z_$][\w$]*$/.test(name) ? `args.${name}` : `args[${JSON.stringify(name)}]`;
  if (node.type !== "ArrayExpression") return member;
  let holder: Node | undefined = node.parent;
  while (holder && ["Property", "ObjectExpression", "ArrayExpression"].includes(holder.type))
    holder = holder.parent;
  // An array that the code keeps hold of may be changed, and the literal made a new one each time.
  return holder?.type === "CallExpression" ? member : `structuredClone(${member})`;
}

function rewrite(
  { text, program }: Syntax,
  names: Map<Literal, string>,
  leaks: (text: string) => boolean,
): string {
  const edits = [
    ...[...names].map(([{ node }, name]) => ({ range: node.range, text: parameterAccess(node, name) })),
    ...(program.comments ?? []).flatMap(({ range, value }) =>
      leaks(value) ? [{ range, text: value.includes("\n") ? "\n" : " " }] : [],
    ),
  ].sort((a, b) => a.range[0] - b.range[0]);
  let [rewritten, cursor] = ["", 0];
  for (const { range, text: replacement } of edits) {
    if (range[0] < cursor) continue;
    // `return"x"` needs a space once its quote is gone.
    const gap = /\w/.test(text[range[0] - 1] ?? "") ? " " : "";
    rewritten += text.slice(cursor, range[0]) + gap + replacement;
    cursor = range[1];
  }
  return rewritten + text.slice(cursor);
}

/**
 * Turns one run's program and arguments into a program with parameters, whose defaults give that same run.
 * With `isVerbatim` the code is already general, and its literals stay.
 */
export function generalize(code: string, args: Json, { isVerbatim = false } = {}): Generalized {
  const plain = normalized(code).text.trim();
  const syntax = parseProgram(isVerbatim ? plain : withoutPassedGuard(plain, args));
  const { sites, isOpen } = findCalls(syntax);
  const literals = findLiterals(syntax, sites);
  const secrets = [...literals.flatMap((literal) => literal.secrets), ...secretsIn("", args)];
  if (args !== null && !isJsonObject(args))
    return { kind: "unsupported", reason: "its arguments are not an object", secrets };
  const read = keysRead(syntax);
  const given = new Map(Object.entries(args ?? {}).filter(([key]) => read?.has(key) ?? true));
  if (given.size > PARAMETERS_MAX)
    return { kind: "unsupported", reason: `it has over ${PARAMETERS_MAX} arguments`, secrets };
  const optional = [...(read ?? [])].filter((key) => !given.has(key));

  // With very many literals a program is a table of data, and only its secrets are taken out.
  const wanted =
    literals.length > PARAMETERS_MAX ? literals.filter(({ secrets }) => secrets.length > 0) : literals;
  const names =
    read && !isVerbatim && wanted.length <= PARAMETERS_MAX
      ? nameAll(wanted, new Set(read))
      : new Map<Literal, string>();
  const leaks = (text: string): boolean =>
    holdsSecret(text) || secrets.some((secret) => secret.length >= SECRET_CHARS_MIN && text.includes(secret));
  const general = parseProgram(rewrite(syntax, names, leaks));

  const texts = general.nodes.map((node) =>
    node.type === "TemplateElement" ? node.value.raw : (textOf(node) ?? ""),
  );
  const isLeftIn = (literal: Literal): boolean => literal.secrets.length > 0 && !names.has(literal);
  if (texts.some(leaks) || literals.some(isLeftIn)) {
    return {
      kind: "unsupported",
      reason: "its code holds what looks like a secret; pass that in `args`",
      secrets,
    };
  }
  const parameters = [
    ...[...given].map(([name, value]) =>
      parameterOf(name, value, secretsIn(name, value, isNamedSecret(name, args ?? {})).length > 0),
    ),
    ...[...names].map(([{ value, secrets }, name]) => parameterOf(name, value, secrets.length > 0)),
    ...optional.map((name) => ({ name, type: "unknown", optional: true as const })),
  ];
  return {
    kind: "general",
    code: general.text,
    fingerprint: fingerprint(general),
    parameters: [...new Map(parameters.map((parameter) => [parameter.name, parameter] as const)).values()],
    reach: { paths: sites.map(({ path }) => path), isOpen, fixedTexts: findFixedTexts(general) },
    outline: outlineOf(syntax, { sites, isOpen, literals, readsArgsByName: read !== undefined }, args),
    secrets,
  };
}
