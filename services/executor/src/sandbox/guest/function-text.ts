// A program may send a function's text to a tool, as browser tools ask. It must not show what the compiler added.
import { apply, bare, defineHidden, indexOf, NativeProxy, slice } from "./intrinsics.ts";

const ADDED_START = " /*<$r*/";
const ADDED_END = "/*$r>*/";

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
  const handler = bare({ apply: (_: unknown, fn: unknown) => asWritten(apply(toString, fn, [])) });
  defineHidden(Function.prototype, "toString", new NativeProxy(toString, handler));
}
