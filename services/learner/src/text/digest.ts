import { createHash } from "node:crypto";

/** 128 bits of SHA-256. The text is hashed as UTF-16, which tells lone surrogates apart. */
export function digest(text: string): string {
  return createHash("sha256").update(text, "utf16le").digest("hex").slice(0, 32);
}
