import type { Node } from "@reprise/language/syntax";
import type { Semantics } from "../semantics/semantics.ts";
import type { Concurrency } from "./concurrency.ts";

/** What the scan of one block needs from the pass, and tells it. */
export interface ScanContext {
  readonly semantics: Semantics;
  readonly concurrency: Concurrency;
  /** Code that may not run, or may run many times, is scanned as a block of its own. */
  branch(node: Node, guard: Node): void;
  explain(call: Node, reason: string | undefined): void;
  lineOf(node: Node): number;
}
