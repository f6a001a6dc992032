import { sha1 } from "@noble/hashes/legacy.js";
import { sha256, sha384, sha512 } from "@noble/hashes/sha2.js";
import { provideLibrary } from "./provide.ts";

const RANDOM_BYTES_MAX = 65_536;
const HASHES = new Map<string, (bytes: Uint8Array) => Uint8Array>([
  ["SHA-1", sha1],
  ["SHA-256", sha256],
  ["SHA-384", sha384],
  ["SHA-512", sha512],
]);

function bytesOf(data: unknown): Uint8Array {
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  throw new TypeError("The data to digest must be bytes. For text, give new TextEncoder().encode(text).");
}

async function digest(algorithm: string | { name: string }, data: unknown): Promise<ArrayBufferLike> {
  const bytes = bytesOf(data);
  const hash = HASHES.get(String(typeof algorithm === "object" ? algorithm.name : algorithm).toUpperCase());
  if (!hash) throw new DOMException("Unrecognized algorithm name", "NotSupportedError");
  return hash(bytes).buffer;
}

function holdsIntegers(array: unknown): boolean {
  return ArrayBuffer.isView(array) && /Int|Uint/.test(Object.prototype.toString.call(array));
}

provideLibrary(({ randomWord }) => ({
  subtle: { digest },
  getRandomValues(array: unknown): unknown {
    if (!holdsIntegers(array))
      throw new DOMException("The data argument must be an integer-type TypedArray", "TypeMismatchError");
    const bytes = bytesOf(array);
    if (bytes.length > RANDOM_BYTES_MAX)
      throw new DOMException("The requested length exceeds 65,536 bytes", "QuotaExceededError");
    for (let at = 0; at < bytes.length; at++) bytes[at] = randomWord() >>> 24;
    return array;
  },
}));
