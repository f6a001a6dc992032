// Keeps array buffers under the memory limit, and makes passing it as final for them as for anything else.
import {
  bare,
  construct,
  defineHidden,
  global,
  isObject,
  NativeProxy,
  NativeTypeError,
} from "../core/intrinsics.ts";
import { haltAtLimit } from "../core/turn-report.ts";
import { ALLOCATION_FAILED } from "../errors/errors.ts";
import { hasMessage } from "../values/limits.ts";

type Allocator = new (...args: unknown[]) => object;

const NativeArrayBuffer: unknown = ArrayBuffer;
const ALLOCATORS = [
  "ArrayBuffer",
  "Int8Array",
  "Uint8Array",
  "Uint8ClampedArray",
  "Int16Array",
  "Uint16Array",
  "Int32Array",
  "Uint32Array",
  "Float16Array",
  "Float32Array",
  "Float64Array",
  "BigInt64Array",
  "BigUint64Array",
] as const;

/** V8 maps the pages of a resizable buffer itself, where the isolate's limit does not count them. */
function fixedLengthOnly(args: unknown[]): unknown[] {
  if (args.length < 2) return args;
  if (isObject(args[1]) && (args[1] as { maxByteLength?: unknown }).maxByteLength !== undefined) {
    throw new NativeTypeError("A program cannot make a resizable ArrayBuffer.");
  }
  return [args[0]];
}

const handler = bare<ProxyHandler<Allocator>>({
  construct(target, args, subclass) {
    try {
      return construct(
        target,
        target === NativeArrayBuffer ? fixedLengthOnly(args) : args,
        subclass,
      ) as object;
    } catch (error) {
      if (hasMessage(error, ALLOCATION_FAILED)) haltAtLimit("memoryMb");
      throw error;
    }
  },
});

export function guardBuffers(): void {
  for (const name of ALLOCATORS) {
    const native = global[name] as Allocator;
    const guarded = new NativeProxy(native, handler);
    defineHidden(native.prototype as object, "constructor", guarded);
    defineHidden(global, name, guarded);
  }
}
