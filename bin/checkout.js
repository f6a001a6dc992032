// Installs and builds what a clone of the repository lacks. A published package has neither step.
import { existsSync, lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findNode } from "./find-node.js";
import { giveUp, runStep } from "./set-up.js";

const SOURCES = [
  "apps",
  "libs",
  "services",
  "scripts/build.ts",
  "scripts/build-dashboard.ts",
  "scripts/build-pglite-template.ts",
  "package.json",
  "package-lock.json",
];

export const root = fileURLToPath(new URL("..", import.meta.url));
export const builtCommand = join(root, "dist", "cli.js");
/** The build writes it last, so an interrupted build has none. */
const buildStamp = join(root, "dist", "build.json");

function packagesIn(lockFile) {
  return existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, "utf8")).packages : {};
}

export function isInstalled(folder) {
  const modules = join(folder, "node_modules");
  // Installing through a link would empty a folder that another checkout uses.
  if (lstatSync(modules, { throwIfNoEntry: false })?.isSymbolicLink()) return true;
  const installed = packagesIn(join(modules, ".package-lock.json"));
  return Object.entries(packagesIn(join(folder, "package-lock.json"))).every(
    ([path, wanted]) => path === "" || wanted.optional || installed[path]?.version === wanted.version,
  );
}

export function installIfMissing(folder = root) {
  if (isInstalled(folder)) return;
  // No dependency needs its install script, and that of isolated-vm fails on Node 20. The last three flags undo
  // what an enclosing npm command may have put in the environment.
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  const args = ["ci", ...flags, "--include=dev", "--dry-run=false", "--global=false"];
  const options = { cwd: folder, shell: process.platform === "win32" };
  if (!runStep("installing dependencies", "npm", args, options)) giveUp("`npm ci` failed; see above.");
}

function changedSince(path, timeMs) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats === undefined || path.endsWith(".test.ts")) return false;
  if (stats.mtimeMs > timeMs) return true;
  return stats.isDirectory() && readdirSync(path).some((name) => changedSince(join(path, name), timeMs));
}

function buildIfStale() {
  const builtAtMs = statSync(buildStamp, { throwIfNoEntry: false })?.mtimeMs ?? -Infinity;
  if (!SOURCES.some((source) => changedSince(join(root, source), builtAtMs))) return;
  if (!runStep("building", findNode(), ["scripts/build.ts"], { cwd: root })) {
    giveUp("the build failed; see above.");
  }
}

export function prepareCheckout() {
  if (!existsSync(join(root, "scripts", "build.ts"))) {
    giveUp(`${builtCommand} is missing. Install Reprise again, and let its "prepare" script run.`);
  }
  installIfMissing();
  buildIfStale();
}
