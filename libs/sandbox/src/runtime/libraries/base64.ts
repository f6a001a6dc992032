import { fromBase64, toBase64 } from "@exodus/bytes/base64.js";
import { latin1fromString, latin1toString } from "@exodus/bytes/single-byte.js";

function invalid(message: string): DOMException {
  return new DOMException(message, "InvalidCharacterError");
}

function onlyArgument(args: unknown[]): string {
  if (args.length === 0) throw new TypeError('The "input" argument must be specified');
  return `${args[0] as string}`;
}

/** For base64 without its padding. Spare bits are ignored. */
export function bytesOfDigits(digits: string): Uint8Array {
  const bytes = fromBase64(digits.padEnd(Math.ceil(digits.length / 4) * 4, "A"));
  return bytes.slice(0, Math.floor((digits.length * 3) / 4));
}

export function btoa(...args: unknown[]): string {
  const text = onlyArgument(args);
  if (/[\u0100-\uffff]/.test(text)) throw invalid("Invalid character");
  return toBase64(latin1fromString(text));
}

/** The web's forgiving decoding: spaces are skipped, padding is optional, and spare bits are ignored. */
export function atob(...args: unknown[]): string {
  const text = onlyArgument(args).replace(/[\t\n\f\r ]/g, "");
  const digits = text.length % 4 === 0 ? text.replace(/={1,2}$/, "") : text;
  if (/[^A-Za-z0-9+/]/.test(digits)) throw invalid("Invalid character");
  if (digits.length % 4 === 1) throw invalid("The string to be decoded is not correctly encoded.");
  return latin1toString(bytesOfDigits(digits));
}
