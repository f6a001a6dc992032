import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { missingHeapFlags, setAllocatorForChildren } from "./allocator.js";
import { findNode, isSupportedVersion } from "./find-node.js";

const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];
const LAUNCHED = "REPRISE_LAUNCHED";

/** A launcher cannot forward SIGKILL, but its death closes the channel to its child. */
function dieWithLauncher() {
  if (process.env[LAUNCHED] === undefined) return;
  delete process.env[LAUNCHED];
  const die = () => process.kill(process.pid, "SIGKILL");
  if (!process.connected) die();
  process.once("disconnect", die);
  process.channel?.unref();
}

/** Stands in for the child: passes signals down, and ends as the child ended. */
async function standInFor(node, args) {
  setAllocatorForChildren();
  const env = { ...process.env, [LAUNCHED]: "1" };
  const child = spawn(node, args, { env, stdio: ["inherit", "inherit", "inherit", "ipc"] });
  for (const name of FORWARDED_SIGNALS) process.on(name, () => child.kill(name));
  const [code, signal] = await once(child, "exit");
  if (signal === null) process.exit(code);
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
  process.exit(128 + constants.signals[signal]);
}

/** Resolves only on Node 24 or 26. On any other, it runs the same script again on one, and exits with it. */
export async function continueOnSupportedNode() {
  if (isSupportedVersion(process.version)) dieWithLauncher();
  else await standInFor(findNode(), [...missingHeapFlags(), ...process.argv.slice(1)]);
}
