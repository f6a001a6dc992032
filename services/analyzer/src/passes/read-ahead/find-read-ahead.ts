// Decides which reads are hinted to the executor early, and from where. The program's own code never moves.
import type { ReadGroup, Script } from "@reprise/contracts";
import { isFunction, isLoop, type LoopNode, type Node, walk } from "@reprise/language/syntax";
import { withLabels } from "../probes/place-probes.ts";
import type { Semantics } from "../semantics/semantics.ts";
import { BlockScanner } from "./block-scanner.ts";
import { Concurrency } from "./concurrency.ts";
import { scanLoop } from "./loop-reads.ts";
import type { ScanContext } from "./scan-context.ts";

export interface ReadAhead {
  /** By the call that leads each group. */
  readonly groups: ReadonlyMap<Node, ReadGroup>;
  readonly loops: Readonly<Script["loops"]>;
  /** Why a call is not sent early. */
  readonly reasons: ReadonlyMap<Node, string>;
}

export const NO_READ_AHEAD: ReadAhead = { groups: new Map(), loops: [], reasons: new Map() };

export function findReadAhead(semantics: Semantics): ReadAhead {
  const hasTools = [...semantics.callees.values()].some(({ kind }) => kind === "tool");
  // Code given to `eval` can assign any variable.
  if (!hasTools || semantics.bindings.mentionsGlobal("eval")) return NO_READ_AHEAD;
  const finder = new ReadAheadFinder(semantics);
  walk(semantics.source.root, (node) => {
    if (!isFunction(node) || !semantics.effects.ofFunction(node).requests) return;
    if (finder.concurrency.allowsEarlyReads(node)) finder.scan(node.body);
  });
  return finder;
}

class ReadAheadFinder implements ReadAhead, ScanContext {
  readonly groups = new Map<Node, ReadGroup>();
  readonly loops: Script["loops"] = [];
  readonly reasons = new Map<Node, string>();
  readonly semantics: Semantics;
  readonly concurrency: Concurrency;

  constructor(semantics: Semantics) {
    this.semantics = semantics;
    this.concurrency = new Concurrency(semantics);
  }

  readonly lineOf = (node: Node): number => this.semantics.source.positionAt(node.range[0]).line;

  explain(call: Node, reason: string | undefined): void {
    if (reason !== undefined) this.reasons.set(call, reason);
  }

  scan(node: Node, guard?: Node): void {
    const scanner = new BlockScanner(this, node);
    if (guard) scanner.addBarrier({ what: "a guard", at: guard });
    scanner.visit(node);
    this.#keepGroups(scanner);
  }

  branch(node: Node, guard: Node): void {
    if (!this.semantics.effects.of(node).requests) return;
    if (isLoop(node) && node === guard) this.#scanLoop(node);
    else this.scan(node, guard);
  }

  #scanLoop(loop: LoopNode): void {
    const scanner = new BlockScanner(this, loop);
    const reads = scanLoop(loop, scanner, this);
    this.#keepGroups(scanner);
    if (reads)
      return void this.loops.push({ statement: withLabels(loop).range, body: loop.body.range, reads });
    walk(loop.body, (node) => {
      if (this.semantics.callees.get(node)?.kind !== "tool" || this.reasons.has(node)) return;
      this.explain(node, `the iterations of the loop on line ${this.lineOf(loop)} may depend on one another`);
    });
  }

  #keepGroups({ groups }: BlockScanner): void {
    for (const { node, path, steps, isUseful } of groups.leaders) {
      if (isUseful) this.groups.set(node, { steps, ...(path && { leader: path }) });
    }
  }
}
