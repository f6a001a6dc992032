// A program may send a function's text to a tool, as browser tools ask. It must not show what the compiler added.
import { apply, bare, defineHidden, indexOf, NativeProxy, SafeWeakMap, slice } from "./intrinsics.ts";

const ADDED_START = " /*<$r*/";
const ADDED_END = "/*$r>*/";

const originals = new SafeWeakMap<object>();

/** A stand-in for a function, with the same name, length and text. */
export function intercept<Callee extends object>(
  callee: Callee,
  call: (self: unknown, args: unknown[]) => unknown,
): Callee {
  const handler = bare({ apply: (_: unknown, self: unknown, args: unknown[]) => call(self, args) });
  const standIn = new NativeProxy<Callee>(callee, handler);
  originals.set(standIn, callee);
  return standIn;
}

function asWritten(text: string): string {
  let written = "";
  for (let from = 0; ;) {
    const start = indexOf(text, ADDED_START, from);
    if (start === -1) return written + slice(text, from);
    written += slice(text, from, start);
    const end = indexOf(text, ADDED_END, start);
    // An arrow's body can end inside added code.
    if (end === -1) return written;
    from = end + ADDED_END.length;
  }
}

export function hideAddedCode(): void {
  const { toString } = Function.prototype;
  const textOf = (fn: unknown): string => asWritten(apply(toString, originals.get(fn) ?? fn, []));
  defineHidden(Function.prototype, "toString", intercept(toString, textOf));
}
