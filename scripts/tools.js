// Runs the project's development tools on the Node that Reprise needs, whichever one started the script.
import { spawn, spawnSync } from "node:child_process";
import { prepareCheckout, root, toolEnvironment } from "../bin/checkout.js";
import { continueOnSupportedNode } from "../bin/relaunch.js";

/** Gets Node, installs and builds, as far as each is needed. */
export async function prepareTools() {
  await continueOnSupportedNode();
  prepareCheckout();
}

function spawnOptions(stdio) {
  return { cwd: root, stdio, env: toolEnvironment(), shell: process.platform === "win32" };
}

/** Says whether the tool succeeded. */
export function runTool(name, args) {
  const { status, error } = spawnSync(name, args, spawnOptions("inherit"));
  if (error) console.error(`Cannot run ${name}: ${error.message}`);
  return status === 0;
}

/** Keeps what the tool prints, so that several can run at once. */
export function captureTool(name, args) {
  const child = spawn(name, args, spawnOptions(["ignore", "pipe", "pipe"]));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => (output += text));
  }
  child.on("error", (error) => (output += `Cannot run ${name}: ${error.message}\n`));
  return new Promise((resolve) => child.on("close", (status) => resolve({ passed: status === 0, output })));
}
