// Text as editors and shells really save it.
import { readFileSync } from "node:fs";

const SNIFFED_BYTES = 256;

export function encodingOf(bytes: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  // Without a mark, UTF-16 shows in the zero half of each ASCII character.
  const head = bytes.subarray(0, SNIFFED_BYTES);
  const zerosAt = (parity: number): number =>
    head.filter((byte, at) => byte === 0 && at % 2 === parity).length;
  if (zerosAt(1) > head.length / 8 && zerosAt(1) > zerosAt(0)) return "utf-16le";
  if (zerosAt(0) > head.length / 8) return "utf-16be";
  return "utf-8";
}

function decode(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  if (encoding !== "utf-8") return new TextDecoder(encoding).decode(bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    // What Windows editors call "ANSI".
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

/** UTF-8 or UTF-16, with or without a byte-order mark, or else Windows-1252. Every line ends in `\n`. */
export function decodeText(bytes: Uint8Array): string {
  return decode(bytes)
    .replace(/^\uFEFF+/, "")
    .replace(/\r\n?/g, "\n");
}

/** Throws the file system's own error if the file cannot be read. */
export function readTextFile(file: string): string {
  return decodeText(readFileSync(file));
}
