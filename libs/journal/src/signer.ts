import { createPrivateKey, createPublicKey, hash, type KeyObject, sign, verify } from "node:crypto";
import { deriveKey } from "@reprise/util/derived-keys";
import type { Seal } from "./batch.ts";

// An Ed25519 private key in PKCS #8 is this prefix and a 32-byte seed (RFC 8410).
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");
const FINGERPRINT_CHARS = 32;

/** Signs the hash that ends a journal. Every replica derives the same key from the shared secret. */
export class Signer {
  readonly publicKey: string;
  readonly #privateKey: KeyObject;

  constructor(secretKey: Buffer) {
    const seed = deriveKey(secretKey, "signing");
    this.#privateKey = createPrivateKey({
      key: Buffer.concat([PKCS8_PREFIX, seed]),
      format: "der",
      type: "pkcs8",
    });
    this.publicKey = createPublicKey(this.#privateKey)
      .export({ format: "der", type: "spki" })
      .toString("base64");
  }

  readonly sign = (headHash: string): Seal => ({
    publicKey: this.publicKey,
    signature: sign(null, Buffer.from(headHash), this.#privateKey).toString("base64"),
  });
}

export function isSealValid({ publicKey, signature }: Seal, headHash: string): boolean {
  try {
    const key = createPublicKey({ key: Buffer.from(publicKey, "base64"), format: "der", type: "spki" });
    return verify(null, Buffer.from(headHash), key, Buffer.from(signature, "base64"));
  } catch {
    return false;
  }
}

export function fingerprintOf(publicKey: string): string {
  return hash("sha256", publicKey).slice(0, FINGERPRINT_CHARS);
}
