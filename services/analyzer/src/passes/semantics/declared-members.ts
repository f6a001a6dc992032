// Finds the members by which a program's own code can run where it looks as if the standard library did.
import { isFunction, type Node, walk } from "@reprise/language/syntax";
import type { Bindings } from "./bindings.ts";
import { IMPLICIT_METHODS } from "./built-ins.ts";

export interface DeclaredMembers {
  /** Names under which it keeps a function. */
  readonly methods: ReadonlySet<string>;
  /** Whether it puts a function on an object that already exists, as patching a built-in does. */
  readonly assignsMethods: boolean;
  /** Names of its getters and setters. */
  readonly accessors: ReadonlySet<string>;
  /** Whether any operator, spread or property read might run its code: by a conversion, an iterator or a proxy. */
  readonly hasHooks: boolean;
}

const REFLECTIVE_GLOBALS = ["Proxy", "Reflect", "eval", "Function"];
const REFLECTIVE_KEYS = new Set(["defineProperty", "defineProperties", "setPrototypeOf", "__defineGetter__"]);

export function findDeclaredMembers(root: Node, bindings: Bindings): DeclaredMembers {
  const methods = new Set<string>();
  const accessors = new Set<string>();
  let assignsMethods = false;
  let hasHooks = REFLECTIVE_GLOBALS.some((name) => bindings.mentionsGlobal(name));

  const note = (key: Node, computed: boolean, value: Node | null, isAccessor: boolean): boolean => {
    if (!value || !(isFunction(value) || (value.type === "Identifier" && bindings.functionOf(value))))
      return false;
    const name = bindings.keyOf(key, computed);
    if (name === undefined || IMPLICIT_METHODS.has(name)) hasHooks = true;
    if (name !== undefined) (isAccessor ? accessors : methods).add(name);
    return true;
  };
  walk(root, (node) => {
    if (
      node.type === "MethodDefinition" ||
      (node.type === "Property" && node.parent.type === "ObjectExpression")
    ) {
      note(node.key, node.computed, node.value, node.kind === "get" || node.kind === "set");
    } else if (node.type === "PropertyDefinition") note(node.key, node.computed, node.value, false);
    else if (node.type === "AssignmentExpression" && node.left.type === "MemberExpression") {
      if (note(node.left.property, node.left.computed, node.right, false)) assignsMethods = true;
    } else if (node.type === "MemberExpression") {
      hasHooks ||= REFLECTIVE_KEYS.has(bindings.keyOf(node.property, node.computed) ?? "");
    }
  });
  return { methods, assignsMethods, accessors, hasHooks };
}
