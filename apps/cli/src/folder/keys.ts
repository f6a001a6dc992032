import { createHash, randomBytes } from "node:crypto";
import { join } from "node:path";
import { UsageError } from "../exit.ts";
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

/** The text of `secret.key` can be moved to REPRISE_SECRET_KEY, and gives the same key. */
export function secretKeyOf(dataDir: string, env: NodeJS.ProcessEnv): Buffer {
  const text = env.REPRISE_SECRET_KEY?.trim() || storedKey(join(dataDir, "secret.key"));
  if (text.length < SECRET_CHARS_MIN) {
    throw new UsageError(`REPRISE_SECRET_KEY needs at least ${SECRET_CHARS_MIN} characters.`);
  }
  return createHash("sha256").update(text).digest();
}
