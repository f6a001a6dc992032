// Installs and builds what a clone of the repository lacks. A published package has neither step.
import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, readdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { findNode } from "./find-node.js";
import { giveUp, runStep } from "./set-up.js";

const SOURCES = ["apps", "libs", "services", "scripts", "bin", "package.json", "package-lock.json"];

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

/** The environment of a development tool: this Node and the project's own programs come first. */
export function toolEnvironment(node = process.execPath) {
  const folders = [dirname(node), join(root, "node_modules", ".bin"), process.env.PATH];
  return { ...process.env, PATH: folders.join(delimiter) };
}

/** Nx builds only the parts whose inputs have changed. Asking it takes seconds, so it is asked only after an edit. */
function buildIfStale() {
  const builtAtMs = statSync(buildStamp, { throwIfNoEntry: false })?.mtimeMs ?? -Infinity;
  if (!SOURCES.some((source) => changedSince(join(root, source), builtAtMs))) return;
  console.error("reprise: building");
  const options = { cwd: root, env: toolEnvironment(findNode()), shell: process.platform === "win32" };
  const { status, stdout, stderr, error } = spawnSync("nx", ["run", "cli:build"], options);
  if (status !== 0) giveUp(`the build failed.\n${error ?? `${stdout}${stderr}`}`);
  utimesSync(buildStamp, new Date(), new Date());
}

export function prepareCheckout() {
  if (!existsSync(join(root, "scripts", "build.ts"))) {
    giveUp(`${builtCommand} is missing. Install Reprise again, and let its "prepare" script run.`);
  }
  installIfMissing();
  buildIfStale();
}
