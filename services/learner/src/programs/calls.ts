import type { TSESTree } from "@typescript-eslint/typescript-estree";
import { keyOf, type Node, type Syntax } from "./syntax.ts";

/** Through these a program can reach tools without naming them. */
const INDIRECT_ACCESS = new Set(["globalThis", "eval", "Function", "compensate"]);

export interface CallSite {
  /** From the server's name on. A capability's starts with `cap`. */
  readonly path: readonly string[];
  readonly call: TSESTree.CallExpression;
}

export interface Calls {
  readonly sites: readonly CallSite[];
  /** It may call something that `sites` does not show. */
  readonly isOpen: boolean;
}

/** Follows each use of `mcp` and `capabilities`, through members and aliases, to the call that it ends in. */
export function findCalls({ globals, variables }: Syntax): Calls {
  const sites: CallSite[] = [];
  const followed = new Set<unknown>();
  let isOpen = globals.some(({ name }) => INDIRECT_ACCESS.has(name));

  const followAlias = (target: Node, path: readonly string[]): void => {
    const variable = variables.get(target);
    if (variable && !followed.has(variable)) {
      followed.add(variable);
      for (const reference of variable.references) if (reference.isRead()) follow(reference.identifier, path);
    } else if (target.type === "ObjectPattern") {
      for (const property of target.properties) {
        const key = property.type === "Property" ? keyOf(property) : undefined;
        if (key === undefined || !property.value) isOpen = true;
        else followAlias(property.value, [...path, key]);
      }
    } else isOpen = true;
  };

  const follow = (node: Node, path: readonly string[]): void => {
    const { parent } = node;
    const key = parent?.type === "MemberExpression" && parent.object === node ? keyOf(parent) : undefined;
    if (parent && key !== undefined) follow(parent, [...path, key]);
    else if (parent?.type === "CallExpression" && parent.callee === node) sites.push({ path, call: parent });
    else if (parent?.type === "VariableDeclarator") followAlias(parent.id, path);
    else isOpen = true;
  };

  for (const identifier of globals) {
    if (identifier.name === "mcp") follow(identifier, []);
    if (identifier.name === "capabilities") follow(identifier, ["cap"]);
  }
  return { sites: sites.sort((a, b) => a.call.range[0] - b.call.range[0]), isOpen };
}
