import { hkdfSync } from "node:crypto";

/** What is stored depends on these labels, so they never change. `deploy/new-secrets.sh` repeats the last two. */
const LABELS = {
  signing: "reprise journal signing",
  vault: "reprise upstream credentials v1",
  session: "reprise gateway sessions",
} as const;

/** The key for one purpose, from which neither the secret nor another purpose's key can be worked out. */
export function deriveKey(secret: Buffer, purpose: keyof typeof LABELS): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, "", LABELS[purpose], 32));
}
