// `mcp` and `capabilities`: proxies that collect the property path by which they are reached.
import { apply, bare, dictionary, each, isObject, NativeProxy } from "../core/intrinsics.ts";
import { noteProxy } from "../core/plain-data.ts";

export type Path = readonly string[];
type Invoke = (path: Path, input: unknown, options: unknown) => Promise<unknown>;

interface PathRoot {
  readonly name: string;
  /** How many names it takes to reach something that can be called. */
  readonly callableDepth: number;
  readonly invoke: Invoke;
}

const INSPECT = Symbol.for("nodejs.util.inspect.custom");
const TO_PRIMITIVE = Symbol.toPrimitive;
const { call, apply: applyMethod, bind } = Function.prototype;
const functionMethods = bare<Record<string, typeof call | undefined>>({ call, apply: applyMethod, bind });

export function joinPath(path: Path, from = 0): string {
  let text = "";
  for (let index = from; index < path.length; index++) text += index > from ? `.${path[index]}` : path[index];
  return text;
}

function extend(path: Path, name: string): Path {
  const longer = bare<string[]>([]);
  each(path, (part, index) => (longer[index] = part));
  longer[path.length] = name;
  return longer;
}

/** `tool.call(null, input)` is JavaScript's own, while `resources.apply(input)` names a dotted tool. */
function startsWithReceiver(args: unknown[]): boolean {
  return args.length > 0 && (!isObject(args[0]) || typeof args[0] === "function");
}

export function pathProxy(root: PathRoot, path: Path = []): unknown {
  const children = dictionary<unknown>();
  const label = (): string => (path.length === 0 ? root.name : `${root.name}.${joinPath(path)}`);
  const handler = bare<ProxyHandler<() => void>>({
    get(_target, key) {
      if (key === INSPECT || key === TO_PRIMITIVE) return () => `[${label()}]`;
      // `await` and `JSON.stringify` probe for these, and must not make a call.
      if (typeof key === "symbol" || key === "then" || key === "toJSON") return undefined;
      return (children[key] ??= pathProxy(root, extend(path, key)));
    },
    apply(_target, receiver: unknown, args: unknown[]) {
      const method = path.length > root.callableDepth ? functionMethods[path[path.length - 1]!] : undefined;
      if (method && typeof receiver === "function" && startsWithReceiver(args)) {
        return apply(method, receiver, args) as unknown;
      }
      // As the callback of `map` or `forEach` it is also given a key and the collection, or just an index.
      const options = args.length === 2 && typeof args[1] !== "number" ? args[1] : undefined;
      return root.invoke(path, args.length > 0 ? args[0] : undefined, options);
    },
  });
  return noteProxy(new NativeProxy(() => {}, handler));
}
