// See landlock(7).
import { closeSync, existsSync, fstatSync, openSync } from "node:fs";
import { systemCall } from "./system-calls.ts";

const ASK_VERSION = 1;
const RULE_PATH_BENEATH = 1;
const O_PATH = 0x20_0000;
const EXECUTE_AND_READ_FILE = 0b0101n;
const READ_FOLDER = 0b1000n;

/** How many rights of each kind a version of Landlock knows. To name one that it does not know is an error. */
function rightsIn(version: number): number[] {
  const files = [13, 14, 15, 15][version - 1] ?? 16;
  const tcp = version >= 4 ? 2 : 0;
  const signalsAndAbstractSockets = version >= 6 ? 2 : 0;
  return [files, tcp, signalsAndAbstractSockets];
}

function allowReading(ruleset: number, path: string): void {
  const descriptor = openSync(path, O_PATH);
  const rule = Buffer.alloc(12);
  rule.writeBigUInt64LE(EXECUTE_AND_READ_FILE | (fstatSync(descriptor).isDirectory() ? READ_FOLDER : 0n), 0);
  rule.writeInt32LE(descriptor, 8);
  systemCall("landlock_add_rule", ruleset, RULE_PATH_BENEATH, rule);
  closeSync(descriptor);
}

/** Binds the calling thread and what it executes, if this kernel has Landlock. It may then only read these paths. */
export function restrictToReading(paths: readonly string[]): void {
  const version = systemCall("landlock_create_ruleset", 0, 0, ASK_VERSION);
  if (version < 1) return;
  const masks = BigUint64Array.from(rightsIn(version), (count) => (1n << BigInt(count)) - 1n);
  const ruleset = systemCall("landlock_create_ruleset", Buffer.from(masks.buffer), masks.byteLength);
  if (ruleset < 0) return;
  for (const path of paths.filter(existsSync)) allowReading(ruleset, path);
  systemCall("landlock_restrict_self", ruleset);
  systemCall("close", ruleset);
}
