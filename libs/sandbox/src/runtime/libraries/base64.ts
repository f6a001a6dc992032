import { fromBase64, toBase64 } from "@exodus/bytes/base64.js";
import { latin1fromString, latin1toString } from "@exodus/bytes/single-byte.js";
import { DOMException } from "./dom-exception.ts";

function invalid(message: string): DOMException {
  return new DOMException(message, "InvalidCharacterError");
}

function onlyArgument(args: unknown[]): string {
  if (args.length === 0) throw new TypeError('The "input" argument must be specified');
  return `${args[0] as string}`;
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
  const bytes = fromBase64(digits.padEnd(Math.ceil(digits.length / 4) * 4, "A"));
  return latin1toString(bytes.subarray(0, Math.floor((digits.length * 3) / 4)));
}
