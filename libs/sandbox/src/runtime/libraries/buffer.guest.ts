// The `buffer` package is Node's own API as of Node 14. This adds what Node has gained since, and replaces the
// package's codecs where they differ from Node's, or need many times the memory of their text.
import { fromHex, toHex } from "@exodus/bytes/hex.js";
import { utf8fromStringLoose, utf8toStringLoose } from "@exodus/bytes/utf8.js";
import { Buffer } from "buffer/index.js";
import { bytesOfDigits } from "./base64.ts";
import { provideLibrary } from "./provide.ts";

interface Codec {
  encode(text: string): Uint8Array;
  decode(bytes: Uint8Array): string;
}

type Method = (this: Buffer, ...args: unknown[]) => unknown;

const PRINTED_BYTES_MAX = 50;

/** Node takes either alphabet, skips other characters, and stops at the padding. */
function fromAnyBase64(text: string): Uint8Array {
  const [unpadded = ""] = text.split("=", 1);
  const digits = unpadded.replaceAll("-", "+").replaceAll("_", "/");
  return bytesOfDigits(digits.replace(/[^A-Za-z0-9+/]/g, ""));
}

/** Node stops at the first pair that is not hexadecimal. */
function fromLeadingHex(text: string): Uint8Array {
  const digits = text.search(/[^0-9a-f]|$/i);
  return fromHex(text.slice(0, digits - (digits % 2)));
}

const { toString: packageToString } = Buffer.prototype;

function toBase64(bytes: Uint8Array): string {
  return packageToString.call(bytes, "base64");
}

function toBase64url(bytes: Uint8Array): string {
  return toBase64(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

const UTF8: Codec = { encode: utf8fromStringLoose, decode: utf8toStringLoose };
const CODECS = new Map<string, Codec>([
  ["utf8", UTF8],
  ["utf-8", UTF8],
  ["hex", { encode: fromLeadingHex, decode: toHex }],
  ["base64", { encode: fromAnyBase64, decode: toBase64 }],
  ["base64url", { encode: fromAnyBase64, decode: toBase64url }],
]);

function codecOf(encoding: unknown): Codec | undefined {
  return typeof encoding === "string" ? CODECS.get(encoding.toLowerCase()) : UTF8;
}

function viewOf({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer as ArrayBuffer, byteOffset, length);
}

function replace(owner: object, name: string, make: (original: Method) => Method): void {
  Reflect.set(owner, name, make(Reflect.get(owner, name) as Method));
}

replace(Buffer, "isEncoding", (original) => {
  return function isEncoding(encoding) {
    return typeof encoding === "string" && (codecOf(encoding) !== undefined || original.call(this, encoding));
  };
});

replace(Buffer, "from", (original) => {
  return function from(value, encoding, length) {
    const bytes = typeof value === "string" ? codecOf(encoding)?.encode(value) : undefined;
    return bytes ? viewOf(bytes) : original.call(this, value, encoding, length);
  };
});

replace(Buffer, "byteLength", (original) => {
  return function byteLength(value, encoding) {
    const bytes = typeof value === "string" ? codecOf(encoding)?.encode(value) : undefined;
    return bytes ? bytes.length : original.call(this, value, encoding);
  };
});

replace(Buffer.prototype, "toString", (original) => {
  return function toString(this: Buffer, encoding, start = 0, end = this.length) {
    const part = this.subarray(Math.max(0, start as number), Math.max(0, end as number));
    return codecOf(encoding)?.decode(part) ?? original.call(this, encoding, start, end);
  };
});

replace(Buffer.prototype, "write", (original) => {
  return function write(text, ...rest) {
    const named = rest.map((one) => (typeof one === "string" ? one.replace(/^base64url$/i, "base64") : one));
    return original.call(this, text, ...named);
  };
});

// Where the package wants a Buffer, Node takes any Uint8Array.
for (const name of ["equals", "copy", "indexOf", "lastIndexOf", "fill"]) {
  replace(Buffer.prototype, name, (original) => {
    return function (other, ...rest) {
      return original.call(this, other instanceof Uint8Array ? viewOf(other) : other, ...rest);
    };
  });
}

function inspect(this: Buffer): string {
  const shown = this.toString("hex", 0, PRINTED_BYTES_MAX).replace(/..(?!$)/g, "$& ");
  const more = this.length - PRINTED_BYTES_MAX;
  return `<Buffer ${shown}${more > 0 ? ` ... ${more} more byte${more > 1 ? "s" : ""}` : ""}>`;
}

Object.assign(Buffer.prototype, { inspect, [Symbol.for("nodejs.util.inspect.custom")]: inspect });

provideLibrary(() => ({ Buffer }));
