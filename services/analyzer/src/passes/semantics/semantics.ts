import type { Node, NormalizedSource } from "@reprise/language/syntax";
import { Bindings } from "./bindings.ts";
import { type Callee, classifyCalls } from "./callees.ts";
import { type DeclaredMembers, findDeclaredMembers } from "./declared-members.ts";
import { EffectFinder } from "./effects.ts";
import type { ToolDirectory } from "./tool-directory.ts";

/** What is known of a program's meaning. Later passes only read it. */
export interface Semantics {
  readonly source: NormalizedSource;
  readonly bindings: Bindings;
  readonly members: DeclaredMembers;
  readonly callees: ReadonlyMap<Node, Callee>;
  readonly effects: EffectFinder;
}

export function inferSemantics(source: NormalizedSource, directory: ToolDirectory): Semantics {
  const bindings = new Bindings(source);
  const members = findDeclaredMembers(source.root, bindings);
  const callees = classifyCalls(source.root, { bindings, members, directory });
  return { source, bindings, members, callees, effects: new EffectFinder(bindings, callees, members) };
}
