import { createHash, randomBytes } from "node:crypto";
import { join } from "node:path";
import { UsageError } from "@reprise/util/usage-error";
import { readOrCreatePrivateFile } from "./private-files.ts";

const KEY_BYTES = 32;
const SECRET_CHARS_MIN = 16;

export function operatorKeyFile(dataDir: string): string {
  return join(dataDir, "operator.key");
}

function storedKey(file: string): string {
  const key = readOrCreatePrivateFile(file, () => `${randomBytes(KEY_BYTES).toString("hex")}\n`).trim();
  if (key === "") throw new Error(`${file} is empty. Restore it, or delete it to have a new key made.`);
  return key;
}

export function operatorKeyOf(dataDir: string, env: NodeJS.ProcessEnv): string {
  return env.REPRISE_ADMIN_KEY?.trim() || storedKey(operatorKeyFile(dataDir));
}

function keyOf(text: string, name: string): Buffer {
  if (text.length < SECRET_CHARS_MIN)
    throw new UsageError(`${name} needs at least ${SECRET_CHARS_MIN} characters.`);
  return createHash("sha256").update(text).digest();
}

/** The text of `secret.key` can be moved to REPRISE_SECRET_KEY, and gives the same key. */
export function secretKeyOf(dataDir: string, env: NodeJS.ProcessEnv): Buffer {
  return keyOf(
    env.REPRISE_SECRET_KEY?.trim() || storedKey(join(dataDir, "secret.key")),
    "REPRISE_SECRET_KEY",
  );
}

/** The secret key's text gives the same key here, which is how a first rotation begins. */
export function encryptionKeysOf(env: NodeJS.ProcessEnv): Buffer[] {
  const texts = (env.REPRISE_ENCRYPTION_KEYS ?? "").split(",").map((text) => text.trim());
  return texts.filter(Boolean).map((text) => keyOf(text, "Each of REPRISE_ENCRYPTION_KEYS"));
}
