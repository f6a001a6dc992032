// The passes that one piece of code goes through. Each takes what the ones before it gave, and changes none of it.
import { type LogicalEdge, type LogicalNode, SCOPE_NAMES, type Script, type Unit } from "@reprise/contracts";
import { isStackOverflow, normalize, walk, withErrorPosition } from "@reprise/language/syntax";
import { DagBuilder, type DraftNode, type DraftUnit } from "./graph/dag-builder.ts";
import { lowerProgram } from "./graph/lower-program.ts";
import { asOneRegion, NODES_MAX } from "./graph/one-region.ts";
import { placeProbes } from "./probes/place-probes.ts";
import { findPromiseSources } from "./probes/promise-sources.ts";
import { findReadAhead, NO_READ_AHEAD, type ReadAhead } from "./read-ahead/find-read-ahead.ts";
import { isRequest } from "./semantics/callees.ts";
import { inferSemantics, type Semantics } from "./semantics/semantics.ts";
import type { ToolDirectory } from "./semantics/tool-directory.ts";
import { findToolUses, type ToolUse } from "./tool-uses/find-tool-uses.ts";

interface CodeContext {
  readonly directory: ToolDirectory;
  readonly nestingDepthMax: number;
  /** What the ids of its nodes start with. */
  readonly idPrefix: string;
  /** Code with more nodes becomes one region. */
  readonly nodesMax?: number;
}

export interface AnalyzedCode {
  /** In the order of evaluation, which every edge follows. */
  readonly nodes: LogicalNode[];
  readonly edges: LogicalEdge[];
  readonly units: Unit[];
  readonly script: Script;
  readonly uses: ToolUse[];
  readonly semantics: Semantics;
}

export function analyzeCode(
  code: string,
  { directory, nestingDepthMax, idPrefix, nodesMax = NODES_MAX }: CodeContext,
): AnalyzedCode {
  const source = normalize(code, nestingDepthMax);
  const semantics = withErrorPosition(
    (offset) => source.positionAt(offset ?? 0),
    () => inferSemantics(source, directory),
  );
  const whole = orElse(() => lowerProgram(semantics, idPrefix), new DagBuilder(idPrefix));
  const dag = whole.nodes.length > nodesMax ? asOneRegion(whole, idPrefix, nodesMax) : whole;
  const hasManyRequests = whole.nodes.filter(isRequest).length > nodesMax;
  const readAhead = hasManyRequests ? NO_READ_AHEAD : orElse(() => findReadAhead(semantics), NO_READ_AHEAD);
  const units = [...new Set(dag.nodes.map(({ unit }) => unit))];
  const unitIndexes = new Map(units.map((unit, index) => [unit, index]));
  const probes = placeProbes({ root: source.root, nodes: dag.nodes, unitIndexes, groups: readAhead.groups });

  const thrown: Script["thrown"] = [];
  walk(source.root, (node) => void (node.type === "ThrowStatement" && thrown.push(node.argument.range)));
  const redeclared = semantics.bindings
    .hoistedNames(source.root)
    .filter((name) => SCOPE_NAMES.includes(name));
  const promises = findPromiseSources(semantics);
  const { text, copied, freePrefix } = source;
  return {
    nodes: dag.nodes.map((node) => publishNode(node, semantics)),
    edges: dag.graph.mapEdges((_key, { kind }, from, to) => ({ from, to, kind })),
    units: units.map((unit) => publishUnit(unit, readAhead)),
    script: { text, copied, freePrefix, redeclared, probes, thrown, promises, loops: [...readAhead.loops] },
    uses: orElse(() => findToolUses(semantics), []),
    semantics,
  };
}

/** Valid code is never refused for being hard to analyze: what a pass cannot follow simply runs in order. */
function orElse<Result>(pass: () => Result, fallback: Result): Result {
  try {
    return pass();
  } catch (thrown) {
    if (isStackOverflow(thrown)) return fallback;
    throw thrown;
  }
}

function publishNode(
  { index: _index, unit: _unit, syntax, ...fields }: DraftNode,
  { source }: Semantics,
): LogicalNode {
  return {
    ...fields,
    range: { start: source.positionAt(syntax.range[0]), end: source.positionAt(syntax.range[1]) },
  };
}

function publishUnit({ nodes, pure }: DraftUnit, { reasons }: ReadAhead): Unit {
  const requests = nodes.filter(isRequest);
  const keptInOrder = requests
    .map(({ syntax }) => reasons.get(syntax))
    .find((reason) => reason !== undefined);
  return {
    kind: requests.length === 0 ? "code" : nodes.length === 1 ? "call" : "region",
    nodes: nodes.filter(({ executable }) => executable).map(({ id }) => id),
    nested: nodes.filter(({ executable }) => !executable).map(({ id }) => id),
    pure,
    ...(keptInOrder !== undefined && { keptInOrder }),
  };
}
