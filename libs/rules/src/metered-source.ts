// CEL always ends, but not always soon. This rewrites a condition so that each operation pays for its operands.
import { createRequire } from "node:module";
import type { ASTNode } from "@marcbachmann/cel-js";
import type { RE2JS } from "re2js";
import { parsePath } from "./within.ts";

const PATTERN_CHARS_MAX = 256;
const PATTERN_SIZE_MAX = 1000;
/** A loop, `&&` and `||` go on after an error, which is slow to make and never gets as far as paying. */
const STEPS_PER_ERROR = 20;

const MACROS = ["all", "exists", "exists_one", "filter", "map"];
/** Those whose work is in proportion to their operands. */
const LINEAR = [
  "within",
  "size",
  "type",
  "dyn",
  "bool",
  "int",
  "uint",
  "double",
  "string",
  "timestamp",
  "startsWith",
  "endsWith",
  "lowerAscii",
  "upperAscii",
  "trim",
  "substring",
];

export interface MeteredSource {
  readonly source: string;
  /** The regular expressions, which the source names by their index. */
  readonly patterns: readonly RE2JS[];
}

const textOf = (node: ASTNode | undefined): string | undefined =>
  node?.op === "value" && typeof node.args === "string" ? node.args : undefined;

function compilePattern(node: ASTNode | undefined): RE2JS {
  const text = textOf(node);
  if (text === undefined) throw new Error("matches() takes a pattern in quotes");
  if (text.length > PATTERN_CHARS_MAX) throw new Error(`A pattern may have ${PATTERN_CHARS_MAX} characters`);
  const re2 = createRequire(import.meta.url)("re2js") as { RE2JS: typeof RE2JS };
  const pattern = re2.RE2JS.compile(text);
  if (pattern.programSize() > PATTERN_SIZE_MAX)
    throw new Error(`A pattern may have ${PATTERN_SIZE_MAX} parts, with its repeats written out`);
  return pattern;
}

function linear(name: string): string {
  if (!LINEAR.includes(name)) throw new Error(`A rule cannot use ${name}()`);
  return name;
}

/** Throws if the condition uses something whose cost has no bound, or that could never be judged. */
export function meteredSource(root: ASTNode): MeteredSource {
  const patterns: RE2JS[] = [];
  const paid = (node: ASTNode): string => `paid(${print(node)})`;
  const allPaid = (nodes: readonly ASTNode[]): string => nodes.map(paid).join(", ");

  function printCall(name: string, args: readonly ASTNode[]): string {
    if (name === "has") return `has(${args.map(print).join()})`;
    const folder = name === "within" ? textOf(args[1]) : undefined;
    if (folder !== undefined) parsePath(folder, "folder");
    return `${linear(name)}(${allPaid(args)})`;
  }

  function printMethod(name: string, receiver: ASTNode, args: readonly ASTNode[]): string {
    if (MACROS.includes(name)) {
      const body = allPaid(args.slice(1));
      const stepsPerItem = body.split(/&&|\|\|/).length * STEPS_PER_ERROR;
      return `iterated(${print(receiver)}, ${stepsPerItem}).${name}(${print(args[0]!)}, ${body})`;
    }
    if (name === "contains") return `includes(${allPaid([receiver, ...args])})`;
    if (name === "matches") return `fits(${paid(receiver)}, ${patterns.push(compilePattern(args[0])) - 1})`;
    return `${paid(receiver)}.${linear(name)}(${allPaid(args)})`;
  }

  function print(node: ASTNode): string {
    switch (node.op) {
      case "value":
        return node.input.slice(node.start, node.end);
      case "id":
        return node.args;
      case ".":
      case ".?":
        return `${print(node.args[0])}${node.op}${node.args[1]}`;
      case "[]":
        return `${print(node.args[0])}[${paid(node.args[1])}]`;
      case "call":
        return printCall(...node.args);
      case "rcall":
        return printMethod(...node.args);
      case "list":
        return `[${allPaid(node.args)}]`;
      case "map":
        return `{${node.args.map((entry) => entry.map(paid).join(": ")).join(", ")}}`;
      case "?:":
        return `(${paid(node.args[0])} ? ${paid(node.args[1])} : ${paid(node.args[2])})`;
      case "!_":
      case "-_":
        return `(${node.op.charAt(0)}${paid(node.args)})`;
      default:
        return `(${node.args.map(paid).join(` ${node.op} `)})`;
    }
  }

  return { source: print(root), patterns };
}
