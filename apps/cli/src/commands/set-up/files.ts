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

/** Keeps the file's mode and line endings, and any link to it. A new file starts from `template`, for its owner only. */
export function changeFile(file: string, changes: readonly Change[], template = ""): void {
  const isNew = !existsSync(file);
  const real = isNew ? file : realpathSync(file);
  const before = isNew ? Buffer.from(template) : readFileSync(real);
  const text = editConfigText(decodeText(before), file, changes);
  const draft = `${real}.${randomUUID()}.tmp`;
  mkdirSync(dirname(real), { recursive: true });
  writeFileSync(draft, before.includes("\r") ? text.replaceAll("\n", "\r\n") : text, {
    mode: OWNER_ONLY,
    flush: true,
  });
  if (!isNew) chmodSync(draft, statSync(real).mode);
  renameSync(draft, real);
}
