// Analyzes one entry of a task list. Whatever its code does, it is one logical node and one unit.
import {
  type AnalyzedStep,
  type ListedTask,
  type LogicalEdge,
  type LogicalNode,
  type Script,
  type Unit,
  UNKNOWN_NAME_ERROR,
} from "@reprise/contracts";
import { ProgramError, staticKey, walk } from "@reprise/language/syntax";
import { lookUp, pathOfTool, resolveTool } from "@reprise/util/tool-names";
import { analyzeCode, type AnalyzedCode } from "../passes/analyze-code.ts";
import { isRequest } from "../passes/semantics/callees.ts";
import { isPure } from "../passes/semantics/effects.ts";
import type { ToolDirectory } from "../passes/semantics/tool-directory.ts";
import { type ReferenceScope, writeArguments } from "./references.ts";
import { noSuchTask, taskListError } from "./task-errors.ts";

interface ListContext {
  readonly ids: ReadonlySet<string>;
  readonly directory: ToolDirectory;
  readonly nestingDepthMax: number;
  /** Stands between a task's id and the number of a node in its code. No task's id holds it. */
  readonly separator: string;
  /** For the code of one task. */
  readonly nodesMax: number;
}

export interface AnalyzedTask {
  /** Its own node, then those of its code. */
  readonly nodes: LogicalNode[];
  readonly edges: LogicalEdge[];
  readonly unit: Unit;
  /** Its probes enter unit 0. The list gives them the unit's real index. */
  readonly step: AnalyzedStep;
}

type Body = Pick<AnalyzedTask, "nodes" | "edges"> & Pick<Unit, "kind" | "pure"> & { readonly run: Script };
type Needs = Map<string, LogicalEdge["kind"]>;

const CODE_TASK = "code:task";
const GENERATED = { copied: [], freePrefix: "$", redeclared: [], thrown: [], loops: [] };

export function analyzeTask(task: ListedTask, context: ListContext): AnalyzedTask {
  const { id, permissionSet } = task;
  const needs: Needs = new Map();
  for (const other of task.dependsOn ?? []) {
    if (!context.ids.has(other)) throw noSuchTask(`depends on "${other}"`, other, context.ids);
    needs.set(other, "order");
  }
  const when = task.when === undefined ? undefined : condition(task.when, needs, context);
  const { nodes, edges, kind, pure, run } =
    task.code === undefined ? toolBody(task, needs, context) : codeBody(id, task.code, needs, context);
  const undo = task.undo && writeUndo(id, task.undo, needs, context);
  return {
    nodes,
    edges: [...Array.from(needs, ([from, edgeKind]) => ({ from, to: id, kind: edgeKind })), ...edges],
    unit: {
      kind,
      nodes: [id],
      nested: nodes.slice(1).map((node) => node.id),
      pure: pure && !undo,
      ...(permissionSet && { permissionSet }),
    },
    step: { id, dependsOn: [...needs.keys()], run, ...(when && { when }), ...(undo && { undo }) },
  };
}

function referenceScope(needs: Needs, context: ListContext): ReferenceScope {
  const resultOf = (id: string): string => {
    needs.set(id, "data");
    return `deps[${JSON.stringify(id)}]`;
  };
  return { ...context, resultOf };
}

function findTool(
  id: string,
  { directory }: ListContext,
): Pick<LogicalNode, "kind" | "tool" | "effect" | "verdict" | "conditional"> {
  const [server, name] = pathOfTool(id);
  if (name === undefined) throw taskListError(`names the tool "${id}". Write it as "server:tool".`);
  if (server === "cap") {
    const capability = lookUp(directory.capabilities, name, "capability");
    if (capability.kind === "found") return { kind: "capability", tool: `cap:${capability.found.name}` };
    throw new ProgramError({ name: UNKNOWN_NAME_ERROR, message: capability.message });
  }
  const tool = resolveTool(directory.servers, [server!, name]);
  const host = lookUp(directory.servers, server!, "server");
  if (tool.kind === "unknown" && host.kind === "found" && host.found.starting) {
    return { kind: "tool", tool: `${host.found.name}:${name}` };
  }
  if (tool.kind !== "found") throw new ProgramError({ name: UNKNOWN_NAME_ERROR, message: tool.message });
  const { effect, verdict, conditional } = tool.found;
  return { kind: "tool", tool: tool.found.id, effect, verdict, conditional };
}

function toolBody({ id, tool, args = {} }: ListedTask, needs: Needs, context: ListContext): Body {
  const found = findTool(tool!, context);
  const opening = `return await mcp${pathOfTool(found.tool)
    .map((key) => `[${JSON.stringify(key)}]`)
    .join("")}(`;
  const text = `${opening}${writeArguments(args, referenceScope(needs, context))});`;
  const span: [number, number] = [opening.length, text.length - ");".length];
  return {
    nodes: [{ id, ...found, executable: true, nestingLevel: 0 }],
    edges: [],
    kind: "call",
    pure: false,
    run: { ...GENERATED, text, probes: [{ shape: "value", span, enters: [0], ran: [id], site: id }] },
  };
}

function codeBody(id: string, code: string, needs: Needs, context: ListContext): Body {
  const analyzed = analyzeCode(code, { ...context, idPrefix: id + context.separator });
  for (const other of namedDeps(analyzed, context)) needs.set(other, "data");
  const { script, semantics, edges } = analyzed;
  const nested = analyzed.nodes.map((node) => ({
    ...node,
    executable: false,
    nestingLevel: node.nestingLevel + 1,
    parentOperation: node.parentOperation ?? CODE_TASK,
  }));
  const led = new Set(edges.map(({ to }) => to));
  const starts = nested.filter((node) => !led.has(node.id));
  // Steps run side by side, so a request says again whose turn it is.
  const probes = script.probes.map((probe) => ({ ...probe, enters: probe.site === undefined ? [] : [0] }));
  return {
    nodes: [{ id, kind: "operation", tool: CODE_TASK, executable: true, nestingLevel: 0 }, ...nested],
    edges: [...starts.map((node) => ({ from: id, to: node.id, kind: "data" as const })), ...edges],
    kind: nested.some(isRequest) ? "region" : "code",
    pure: isPure(semantics.effects.of(semantics.source.root.body)),
    run: { ...script, probes: [{ shape: "declaration", span: [0, 0], enters: [0], ran: [id] }, ...probes] },
  };
}

function condition(expression: string, needs: Needs, context: ListContext): Script {
  if (expression.trim() === "")
    throw taskListError(`has an empty "when". Leave it out, or write an expression.`);
  const analyzed = analyzeCode(expression, { ...context, idPrefix: "" });
  for (const other of namedDeps(analyzed, context)) needs.set(other, "condition");
  return { ...analyzed.script, probes: [], loops: [] };
}

/** Reading `deps.<id>` implies the dependency, as a `$ref` does. */
function namedDeps({ semantics: { source, bindings } }: AnalyzedCode, { ids }: ListContext): string[] {
  const names: (string | undefined)[] = [];
  walk(source.root, (node) => {
    if (bindings.globalName(node) !== "deps") return;
    const user = node.parent!;
    if (user.type === "MemberExpression" && user.object === node)
      names.push(staticKey(user.property, user.computed));
    if (user.type === "VariableDeclarator" && user.id.type === "ObjectPattern") {
      for (const one of user.id.properties)
        if (one.type === "Property") names.push(staticKey(one.key, one.computed));
    }
  });
  const named = names
    .filter((name) => name !== undefined)
    .filter((name) => ids.has(name) || !(name in Object.prototype));
  const unknown = named.find((name) => !ids.has(name));
  if (unknown !== undefined) throw noSuchTask(`reads deps.${unknown}`, unknown, ids);
  return named;
}

/** An undo's arguments may refer to the result of the task that it undoes. */
function writeUndo(
  id: string,
  undo: NonNullable<ListedTask["undo"]>,
  needs: Needs,
  context: ListContext,
): string {
  const scope = referenceScope(needs, context);
  const resultOf = (other: string): string => (other === id ? "result" : scope.resultOf(other));
  const args = writeArguments(undo.args ?? {}, { ...scope, resultOf });
  return `(result) => compensate({ tool: ${JSON.stringify(findTool(undo.tool, context).tool)}, args: ${args} })`;
}
