// What the steps that make Reprise runnable have in common.
import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";

/** Holds only what can be fetched or computed again. */
export const cacheFolder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "reprise");

/** Ends the process with advice and no stack trace. */
export function giveUp(advice) {
  console.error(`reprise: ${advice}`);
  process.exit(1);
}

/** Runs one step and says whether it worked. Its output goes to stderr, since stdout may carry MCP. */
export function runStep(description, command, args, options = {}) {
  console.error(`reprise: ${description}`);
  return spawnSync(command, args, { stdio: ["ignore", 2, 2], ...options }).status === 0;
}
