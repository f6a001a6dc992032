// Says what each call in a program calls.
import { UNKNOWN_NAME_ERROR } from "@reprise/contracts";
import {
  argumentNodes,
  calleeNode,
  type CallNode,
  contains,
  type FunctionNode,
  isCall,
  isFunction,
  isLoop,
  type Node,
  ProgramError,
  walk,
} from "@reprise/language/syntax";
import { lookUp, resolveTool } from "@reprise/util/tool-names";
import type { Bindings } from "./bindings.ts";
import * as builtIns from "./built-ins.ts";
import type { DeclaredMembers } from "./declared-members.ts";
import type { ToolDirectory, ToolFacts } from "./tool-directory.ts";

export type Callee =
  /** `known` is absent when the name is computed. */
  | { readonly kind: "tool"; readonly tool: string; readonly known?: ToolFacts & { path: string[] } }
  | { readonly kind: "capability" | "question"; readonly tool: string }
  /** Part of the standard library. With a `tool`, it is a logical node. */
  | { readonly kind: "built-in"; readonly tool?: string; readonly changes?: Node; readonly impure?: boolean }
  | { readonly kind: "helper"; readonly fn: FunctionNode }
  | { readonly kind: "timer" | "unknown" };

const REQUEST_KINDS = ["tool", "capability", "question"] as const;

/** For a callee, or the logical node of a call to it. */
export function isRequest<Of extends { readonly kind: string }>(
  one: Of,
): one is Of & { kind: (typeof REQUEST_KINDS)[number] } {
  return REQUEST_KINDS.some((kind) => kind === one.kind);
}

interface CallContext {
  readonly bindings: Bindings;
  readonly members: DeclaredMembers;
  readonly directory: ToolDirectory;
}

const COMPUTED = "*";
const UNKNOWN: Callee = { kind: "unknown" };

/** Refuses a program that literally names a tool or a capability which does not exist. */
export function classifyCalls(root: Node, known: CallContext): ReadonlyMap<Node, Callee> {
  const callees = new Map<Node, Callee>();
  walk(root, (node) => {
    if (isCall(node)) callees.set(node, classify(node, known));
    else if (node.type === "MemberExpression" && isPassedAsValue(node)) checkPassedAsValue(node, known);
  });
  return callees;
}

/** As an argument, or in an array or object. Elsewhere, as under `if` or `typeof`, it may be a test for a tool. */
function isPassedAsValue(node: Node): boolean {
  const parent = node.parent!;
  if (isCall(parent)) return calleeNode(parent) !== node;
  return parent.type === "ArrayExpression" || (parent.type === "Property" && parent.value === node);
}

/** `paths.map(mcp.files.reed)` would otherwise fail only after the writes before it. */
function checkPassedAsValue(member: Node, { bindings, directory }: CallContext): void {
  const { base, keys } = bindings.accessPathOf(member);
  const global = bindings.globalName(base);
  const path = global === "capabilities" ? ["cap", ...keys] : keys;
  const [server, name] = path;
  if (global !== "mcp" && global !== "capabilities") return;
  if (path.length !== 2 || server === undefined || name === undefined) return;
  const owner = lookUp(directory.servers, server, "server");
  const mayExist = owner.kind === "found" && (owner.found.starting || isNamespace(name, owner.found.tools));
  const found =
    server === "cap"
      ? lookUp(directory.capabilities, name, "capability")
      : resolveTool(directory.servers, [server, name]);
  if (found.kind !== "found" && !mayExist) refuseUnlessGuessing(member, [server, name], found.message);
}

/** `mcp.charts.pie` holds the tool `pie.render`. */
function isNamespace(name: string, tools: readonly ToolFacts[]): boolean {
  const heads = tools.map((one) => ({ name: one.name.split(".", 1).join() }));
  return lookUp(heads, name, "tool").kind !== "unknown";
}

function classify(call: CallNode, known: CallContext): Callee {
  const { base, keys } = known.bindings.accessPathOf(calleeNode(call));
  if (isFunction(base) && keys.length === 0) return { kind: "helper", fn: base };
  const global = known.bindings.globalName(base);
  if (global === "mcp" && keys[0] === "cap") return capability(call, keys.slice(1), known);
  if (global === "mcp") return tool(call, keys, known);
  if (global === "capabilities") return capability(call, keys, known);
  if (global === "ask") return { kind: "question", tool: `ask:${keys[0] ?? COMPUTED}` };
  return (global ? globalFunction(call, [global, ...keys].join(".")) : undefined) ?? method(call, known);
}

function tool(call: CallNode, keys: readonly (string | undefined)[], { directory }: CallContext): Callee {
  if (keys.length < 2) return UNKNOWN;
  const server = keys[0] === undefined ? undefined : lookUp(directory.servers, keys[0], "server");
  const computed: Callee = {
    kind: "tool",
    tool: `${server?.kind === "found" ? server.found.name : COMPUTED}:${COMPUTED}`,
  };
  const path = keys.filter((key) => key !== undefined);
  if (path.length < keys.length) return computed;
  const found = resolveTool(directory.servers, path);
  if (found.kind === "found") return { kind: "tool", tool: found.found.id, known: { ...found.found, path } };
  if (server?.kind === "found" && server.found.starting) return computed;
  refuseUnlessGuessing(call, path, found.message);
  return path.at(-1) === "call" || path.at(-1) === "apply" ? computed : UNKNOWN;
}

function capability(
  call: CallNode,
  keys: readonly (string | undefined)[],
  { directory }: CallContext,
): Callee {
  const [name] = keys;
  if (keys.length !== 1) return UNKNOWN;
  const found = name === undefined ? undefined : lookUp(directory.capabilities, name, "capability");
  if (found && found.kind !== "found") refuseUnlessGuessing(call, [name!], found.message);
  return { kind: "capability", tool: `cap:${found?.kind === "found" ? found.found.name : COMPUTED}` };
}

/** `mcp.a?.b()` tests for a tool, and `mcp.a.b.call()` ends in a method of every function. */
function refuseUnlessGuessing(call: Node, path: readonly string[], message: string): void {
  const last = path.at(-1)!;
  if (last in Object.prototype || (path.length > 2 && ["call", "apply", "bind"].includes(last))) return;
  for (let link: Node = call; "optional" in link; link = "callee" in link ? link.callee : link.object) {
    if (link.optional) return;
    if (link.type !== "CallExpression" && link.type !== "MemberExpression") break;
  }
  throw new ProgramError({ name: UNKNOWN_NAME_ERROR, message }, call.range[0]);
}

function globalFunction(call: CallNode, name: string): Callee | undefined {
  const [first] = argumentNodes(call);
  const tool = `code:${name}`;
  if (builtIns.TIMER_FUNCTIONS.has(name)) return { kind: "timer" };
  if (name === "crypto.getRandomValues" && first) return { kind: "built-in", impure: true, changes: first };
  if (name === "Date" && first && call.type === "NewExpression") return { kind: "built-in" };
  if (name.startsWith("console.") || builtIns.NONDETERMINISTIC_FUNCTIONS.has(name))
    return { kind: "built-in", impure: true };
  if (builtIns.UNLISTED_FUNCTIONS.has(name)) return { kind: "built-in" };
  if (call.type !== "CallExpression") return undefined;
  if (/^Math\.\w+$/.test(name)) return { kind: "built-in", tool, impure: name === "Math.random" };
  if (builtIns.PURE_FUNCTIONS.has(name)) return { kind: "built-in", tool };
  if (builtIns.MUTATING_FUNCTIONS.has(name) && first) return { kind: "built-in", tool, changes: first };
  return undefined;
}

function method(call: CallNode, { bindings, members }: CallContext): Callee {
  const member = calleeNode(call);
  if (call.type !== "CallExpression" || member.type !== "MemberExpression") return UNKNOWN;
  const name = bindings.keyOf(member.property, member.computed);
  if (name === undefined || (members.methods.has(name) && !isPlainData(member.object, bindings, members)))
    return UNKNOWN;
  // A Buffer's slice is a view of the same bytes. Without a `tool`, its value is not taken for a copy.
  if (name === "slice" && bindings.mentionsGlobal("Buffer")) return { kind: "built-in" };
  const tool = `code:${name}`;
  if (builtIns.PURE_METHODS.has(name)) return { kind: "built-in", tool };
  if (builtIns.MUTATING_METHODS.has(name))
    return { kind: "built-in", tool, changes: soleUseOf(member.object, bindings) ?? member.object };
  if (builtIns.COLLECTION_MUTATORS.has(name)) return { kind: "built-in", changes: member.object };
  if (builtIns.UNLISTED_METHODS.has(name)) return { kind: "built-in" };
  if (!builtIns.PROMISE_METHODS.has(name)) return UNKNOWN;
  return { kind: "built-in", impure: true, ...(call.arguments.some(isFunction) && { tool }) };
}

/** `const names = users.map(...); return names.sort()` is `users.map(...).sort()`, if nothing else reads `names`. */
function soleUseOf(variable: Node, bindings: Bindings): Node | undefined {
  const value = bindings.initializerOf(variable);
  const binding = bindings.of(variable);
  if (value?.type !== "CallExpression" || value.callee.type !== "MemberExpression") return undefined;
  if (binding?.reads.length !== 1 || binding.declaration?.parent !== value.parent) return undefined;
  if (!builtIns.COPYING_METHODS.has(bindings.keyOf(value.callee.property, value.callee.computed) ?? ""))
    return undefined;
  let around = variable;
  // A use that is repeated sees its own change.
  while (!isLoop(around) && !isFunction(around)) around = around.parent!;
  return contains(around.body, value) ? value : undefined;
}

/** Whether a value is a literal or came as JSON, and so has only the standard methods. */
function isPlainData(node: Node, bindings: Bindings, members: DeclaredMembers): boolean {
  if (members.assignsMethods) return false;
  const { base, keys } = bindings.accessPathOf(node);
  if (base.type === "ArrayExpression" || base.type === "Literal") return keys.length === 0;
  const call = base.type === "AwaitExpression" && isCall(base.argument) ? base.argument : undefined;
  const root = bindings.globalName(call ? bindings.accessPathOf(calleeNode(call)).base : base);
  return call ? root === "mcp" : root === "args";
}
