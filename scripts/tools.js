// Runs the project's development tools on the Node that Reprise needs, whichever one started the script.
import { spawnSync } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { prepareCheckout, root } from "../bin/checkout.js";
import { continueOnSupportedNode } from "../bin/relaunch.js";

/** Gets Node, installs and builds, as far as each is needed. */
export async function prepareTools() {
  await continueOnSupportedNode();
  prepareCheckout();
}

/** Says whether the tool succeeded. */
export function runTool(name, args) {
  const PATH = [dirname(process.execPath), join(root, "node_modules", ".bin"), process.env.PATH].join(
    delimiter,
  );
  const options = { cwd: root, stdio: "inherit", shell: process.platform === "win32" };
  const { status, error } = spawnSync(name, args, { ...options, env: { ...process.env, PATH } });
  if (error) console.error(`Cannot run ${name}: ${error.message}`);
  return status === 0;
}
