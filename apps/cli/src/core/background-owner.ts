import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync, renameSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ProjectPaths } from "@reprise/data-folder";
import { packageRoot } from "@reprise/util/package-files";
import { UsageError } from "@reprise/util/usage-error";
import { HEAP_FLAGS } from "../../../../bin/heap-flags.js";
import { EXIT } from "./exit.ts";

const LOG_BYTES_MAX = 5 * 1024 * 1024;
const QUOTED_LINES_MAX = 12;
/** Nearly all that a start allocates stays, so two full collections on the way would only keep the command waiting. */
const NODE_FLAGS = ["--initial-old-space-size=64", ...HEAP_FLAGS];

export interface BackgroundOwner {
  /** Throws what the process said, if it has failed. */
  isAlive(): boolean;
}

/** Gives the offset at which new lines will start. */
function rotate(logFile: string): number {
  const size = statSync(logFile, { throwIfNoEntry: false })?.size ?? 0;
  if (size <= LOG_BYTES_MAX) return size;
  renameSync(logFile, `${logFile}.old`);
  return 0;
}

function failureOf(logFile: string, offset: number, end: number | string): Error {
  const lines = readFileSync(logFile).subarray(offset).toString().trimEnd().split("\n");
  const plain = lines.filter((line) => !line.startsWith('{"level"')).slice(0, QUOTED_LINES_MAX);
  const said = plain.join("\n").replace(/^error: /, "");
  if (end === EXIT.usage) return new UsageError(said);
  return new Error(`Reprise did not start: ${said || `it ended with ${end}.`}\nIts log is ${logFile}.`);
}

/** Starts an owner in a session of its own, so that it outlives this command and its terminal. */
export function startBackgroundOwner(
  { dataDir, configFile, project }: ProjectPaths,
  env: NodeJS.ProcessEnv,
): BackgroundOwner {
  const logFile = join(dataDir, "owner.log");
  const offset = rotate(logFile);
  const log = openSync(logFile, "a", 0o600);
  const args = ["serve", "--background", "--port", "0", "--data", dataDir];
  if (configFile !== undefined) args.push("--config", configFile);
  const child = spawn(process.execPath, [...NODE_FLAGS, join(packageRoot, "bin", "reprise.js"), ...args], {
    cwd: project ?? (configFile === undefined ? dataDir : dirname(configFile)),
    env,
    detached: true,
    windowsHide: true,
    stdio: ["ignore", log, log],
  });
  closeSync(log);
  let spawnError: Error | undefined;
  child.on("error", (error) => (spawnError = error)).unref();
  return {
    isAlive() {
      if (spawnError) throw spawnError;
      const end = child.exitCode ?? child.signalCode;
      if (end === null) return true;
      // It leaves quietly when another process got the folder first.
      if (end === EXIT.ok) return false;
      throw failureOf(logFile, offset, end);
    },
  };
}
