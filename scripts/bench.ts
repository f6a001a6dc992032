// `node scripts/bench.ts [NAME] ARGS` bundles bench/NAME.ts, as the build does the product, and runs it.
import { globSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { bundles, root, runBundled, runNode } from "./run-bundled.ts";

const SIDE_BY_SIDE = "side-by-side";
const WITH_OWN_PACKAGES = [SIDE_BY_SIDE, "tokens", "repeated-jobs"];

/** Only the peers' bundles see the peers' packages, so Reprise is measured with its own. */
function linkPeers(): void {
  const folder = join(bundles, "bench", SIDE_BY_SIDE, "peers");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  symlinkSync(join(root, "bench", "node_modules"), join(folder, "node_modules"), "junction");
}

const names = globSync("bench/*.ts", { cwd: root }).map((file) => basename(file, ".ts"));
const typed = process.argv.slice(2);
const [name = "", ...args] = (typed[0] ?? "-").startsWith("-") ? [SIDE_BY_SIDE, ...typed] : typed;
if (!names.includes(name)) {
  console.error(`Usage: npm run bench -- [NAME], where NAME is one of: ${names.sort().join(", ")}.`);
  process.exit(2);
}

if (WITH_OWN_PACKAGES.includes(name)) runNode(["scripts/install-bench.js"]);
if (name === SIDE_BY_SIDE) linkPeers();
// A benchmark's own processes are the `*.entry.ts` in the folder of its name.
await runBundled(`bench/${name}.ts`, args, globSync(`bench/${name}/**/*.entry.ts`, { cwd: root }));
