// Finds, for each logical node, a place to note that it ran which the program and its error messages cannot see.
import type { Probe, ReadGroup } from "@reprise/contracts";
import type { Span } from "@reprise/language/source";
import {
  childrenOf,
  headOf,
  isFunction,
  isLoop,
  type LoopNode,
  type Node,
  type NodeOf,
  walk,
} from "@reprise/language/syntax";
import type { DraftNode, DraftUnit } from "../graph/dag-builder.ts";
import { isRequest } from "../semantics/callees.ts";
import { canWrap, isChainLink, isHiddenFromOutside, isQuoted } from "./quoting.ts";

interface ProbeInputs {
  readonly root: Node;
  readonly nodes: readonly DraftNode[];
  readonly unitIndexes: ReadonlyMap<DraftUnit, number>;
  /** By the call that leads each group. */
  readonly groups: ReadonlyMap<Node, ReadGroup>;
}

/** Something to note about one piece of syntax. */
interface Mark {
  readonly ran?: string | undefined;
  readonly enters?: number | undefined;
}

export function placeProbes(inputs: ProbeInputs): Probe[] {
  const placer = new ProbePlacer(inputs);
  placer.visit(inputs.root, false);
  return placer.probes;
}

class ProbePlacer {
  readonly probes: Probe[] = [];
  readonly #inputs: ProbeInputs;
  readonly #marks = new Map<Node, Mark>();
  readonly #decisions = new Set<Node>();
  readonly #sites = new Map<Node, string>();

  constructor(inputs: ProbeInputs) {
    this.#inputs = inputs;
    for (const [{ entry }, enters] of inputs.unitIndexes) if (entry) this.#marks.set(entry, { enters });
    for (const { syntax, id, kind, unit } of inputs.nodes) {
      // Inside a unit only requests say again whose turn it is, so a hot loop pays for counting alone.
      const isEntry = unit.entry === syntax;
      this.#marks.set(syntax, {
        ran: id,
        enters: isRequest({ kind }) || isEntry ? inputs.unitIndexes.get(unit) : undefined,
      });
      if (kind === "decision") this.#decisions.add(syntax);
      if (isRequest({ kind })) this.#sites.set(syntax, id);
    }
  }

  /** Gives the marks of nodes in `node` that have found no place yet. The nearest place outside takes them. */
  visit(node: Node, quoted: boolean): Mark[] {
    const waiting: Mark[] = [];
    const test = decisiveChild(node, quoted, this.#decisions.has(node));
    let own = this.#marks.get(node);
    for (const child of childrenOf(node)) {
      const marks = this.visit(child, isQuoted(child, node, quoted));
      if (child === test && own) this.#add("value", child.range, [...marks, own]);
      else if (!isHiddenFromOutside(child, node)) waiting.push(...marks);
    }
    if (node.type === "CallExpression" && this.#placeInCall(node, waiting)) return [];
    if (isLoop(node)) own = this.#enterLoop(node);
    if (own && !test) waiting.push(own);
    if (waiting.length === 0 || isFunction(node)) return [];

    if (!quoted && canWrap(node)) this.#add("value", node.range, waiting);
    else if (isDeclaration(node)) this.#add("declaration", node.range, waiting);
    else if (isStatement(node)) this.#add("statement", withLabels(node).range, waiting);
    else return waiting;
    return [];
  }

  /** A loop whose head runs other units takes over again at the start of each iteration. */
  #enterLoop(loop: LoopNode): Mark | undefined {
    const mark = this.#marks.get(loop);
    const head = headOf(loop);
    let runsOthers = false;
    if (head) walk(head, (node) => void (runsOthers ||= this.#marks.get(node)?.enters !== undefined));
    if (mark?.enters === undefined || !runsOthers) return mark;
    this.#add("statement", loop.body.range, [{ enters: mark.enters }]);
    return { ran: mark.ran };
  }

  /** After its last argument: V8 prints every argument list as "(...)". */
  #placeInCall(call: NodeOf<"CallExpression">, waiting: readonly Mark[]): boolean {
    const own = this.#marks.get(call);
    const reads = this.#inputs.groups.get(call);
    if (!own && !reads) return false;
    const last = call.arguments.at(-1);
    // Added to a spread, code would change how V8 makes the call, and its errors.
    if (last?.type === "SpreadElement") return false;
    // An empty argument list takes a spread, which is slow, so a count alone goes after the call.
    if (!last && !reads && own?.enters === undefined && !isChainLink(call)) return false;
    const closing = call.range[1] - 1;
    const site = this.#sites.get(call);
    const marks = own ? [...waiting, own] : waiting;
    this.#add(last ? "value" : "arguments", last?.range ?? [closing, closing], marks, { site, reads });
    return true;
  }

  #add(
    shape: Probe["shape"],
    [start, end]: Span,
    marks: readonly Mark[],
    call: Pick<Probe, "site" | "reads"> = {},
  ): void {
    this.probes.push({
      shape,
      span: [start, end],
      enters: marks.flatMap(({ enters }) => enters ?? []),
      ran: marks.flatMap(({ ran }) => ran ?? []),
      ...(call.site !== undefined && { site: call.site }),
      ...(call.reads && { reads: call.reads }),
    });
  }
}

/** The expression after which a decision is taken, if V8 never prints it. */
function decisiveChild(node: Node, quoted: boolean, isDecision: boolean): Node | undefined {
  if (node.type === "LogicalExpression" && !quoted && isDecision) return node.left;
  if (node.type === "IfStatement") return node.test;
  if (node.type === "ConditionalExpression" && !isQuoted(node.test, node, quoted)) return node.test;
  if (node.type === "SwitchStatement") return node.discriminant;
  return undefined;
}

/** Braces around one would change its scope. */
function isDeclaration(node: Node): boolean {
  return node.type === "VariableDeclaration" && node.kind !== "var" && !isLoop(node.parent);
}

function isStatement(node: Node): boolean {
  if (node.type === "VariableDeclaration") return !isLoop(node.parent) || node.parent.body === node;
  return node.type.endsWith("Statement");
}

export function withLabels(statement: Node): Node {
  let labelled = statement;
  while (labelled.parent?.type === "LabeledStatement") labelled = labelled.parent;
  return labelled;
}
