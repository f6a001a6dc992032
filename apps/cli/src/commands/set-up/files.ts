import { randomUUID } from "node:crypto";
import {
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { type Change, editConfigText } from "@reprise/config";
import { decodeText } from "@reprise/util/decoding";

const OWNER_ONLY = 0o600;

/** Never overwrites an earlier backup. Gives its path. */
export function backUp(file: string): string {
  let backup = `${file}.before-reprise`;
  for (let copy = 2; existsSync(backup); copy += 1) backup = `${file}.before-reprise-${copy}`;
  copyFileSync(file, backup, constants.COPYFILE_EXCL);
  return backup;
}

/** Keeps the file's line endings. A new file starts from `template`. */
export function changedText(file: string, changes: readonly Change[], template = ""): string {
  const before = existsSync(file) ? readFileSync(file) : Buffer.from(template);
  const text = editConfigText(decodeText(before), file, changes);
  return before.includes("\r") ? text.replaceAll("\n", "\r\n") : text;
}

/** Keeps the file's mode, and any link to it. A new file is for its owner only. */
export function replaceFile(file: string, content: string | Buffer): void {
  const isNew = !existsSync(file);
  const real = isNew ? file : realpathSync(file);
  const draft = `${real}.${randomUUID()}.tmp`;
  mkdirSync(dirname(real), { recursive: true });
  writeFileSync(draft, content, { mode: OWNER_ONLY, flush: true });
  if (!isNew) chmodSync(draft, statSync(real).mode);
  renameSync(draft, real);
}

export function changeFile(file: string, changes: readonly Change[], template = ""): void {
  replaceFile(file, changedText(file, changes, template));
}
