import type { ReadGroup, Script } from "@reprise/contracts";
import type { Node } from "@reprise/syntax";
import type { Semantics } from "../semantics/semantics.ts";

export interface Overlap {
  /** By the call that leads each group. */
  readonly groups: ReadonlyMap<Node, ReadGroup>;
  readonly loops: Readonly<Script["loops"]>;
  /** Why a call is not sent early. */
  readonly reasons: ReadonlyMap<Node, string>;
}

export const NO_OVERLAP: Overlap = { groups: new Map(), loops: [], reasons: new Map() };

export function findOverlap(_semantics: Semantics): Overlap {
  return NO_OVERLAP;
}
