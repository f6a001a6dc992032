// What `init --switch` did to each client's file, so that it can be undone.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Change, type ImportScope, readDocument, valueAt } from "@reprise/config";
import { stateFolder, writePrivateFile } from "@reprise/data-folder";
import { type Json, sameJson } from "@reprise/util/json";
import { backUp, changedText, changeFile, replaceFile } from "./files.ts";

interface Switch {
  readonly file: string;
  readonly backup: string;
  /** Of the file before and after. */
  readonly digests: readonly [string, string];
  readonly changes: readonly (Change & { readonly previous?: Json | undefined })[];
}

export interface UndoneSwitch {
  readonly file: string;
  /** The entries that were edited since, and so stay as they are. */
  readonly kept: readonly string[];
}

const digestOf = (bytes: string | Buffer): string => createHash("sha256").update(bytes).digest("hex");
const holds = (file: string, digest: string): boolean =>
  existsSync(file) && digestOf(readFileSync(file)) === digest;

function recordFile({ env, target }: ImportScope): string {
  return join(stateFolder(env), `switches-${digestOf(target).slice(0, 12)}.json`);
}

function readSwitches(scope: ImportScope): Switch[] {
  const file = recordFile(scope);
  return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as Switch[]) : [];
}

function writeSwitches(scope: ImportScope, switches: readonly Switch[]): void {
  mkdirSync(stateFolder(scope.env), { recursive: true, mode: 0o700 });
  if (switches.length === 0) rmSync(recordFile(scope));
  else writePrivateFile(recordFile(scope), JSON.stringify(switches));
}

/** Changes a client's file, and gives the path of its backup. */
export function switchFile(file: string, changes: readonly Change[], scope: ImportScope): string {
  const { data } = readDocument(file);
  const text = changedText(file, changes);
  const backup = backUp(file);
  const record: Switch = {
    file,
    backup,
    digests: [digestOf(readFileSync(backup)), digestOf(text)],
    changes: changes.map((change) => ({
      ...change,
      previous: valueAt(data, change.path) as Json | undefined,
    })),
  };
  writeSwitches(scope, [...readSwitches(scope), record]);
  replaceFile(file, text);
  return backup;
}

function undo({ file, backup, digests: [before, after], changes }: Switch): UndoneSwitch {
  if (holds(file, after) && holds(backup, before)) {
    replaceFile(file, readFileSync(backup));
    rmSync(backup);
    return { file, kept: [] };
  }
  const { data } = readDocument(file);
  const is = (path: Change["path"], value: Json | undefined): boolean =>
    sameJson(valueAt(data, path) ?? null, value ?? null);
  const untouched = changes.filter(({ path, value }) => is(path, value));
  changeFile(
    file,
    untouched.map(({ path, previous }) => ({ path, ...(previous !== undefined && { value: previous }) })),
  );
  const edited = changes.filter(({ path, value, previous }) => !is(path, value) && !is(path, previous));
  return { file, kept: edited.map(({ path }) => String(path.at(-1))) };
}

/** Undoes this configuration's switches, the latest first. A file that has been deleted stays so. */
export function undoSwitches(scope: ImportScope, isWanted: (file: string) => boolean): UndoneSwitch[] {
  let left = readSwitches(scope);
  const undone: UndoneSwitch[] = [];
  for (const one of left.filter(({ file }) => isWanted(file)).reverse()) {
    if (existsSync(one.file)) undone.push(undo(one));
    left = left.filter((other) => other !== one);
    writeSwitches(scope, left);
  }
  return undone;
}
