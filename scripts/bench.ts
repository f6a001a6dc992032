// `node scripts/bench.ts NAME ARGS` bundles bench/NAME.ts, as the build does the product, and runs it.
import { spawnSync } from "node:child_process";
import { globSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const root = join(import.meta.dirname, "..");
const names = globSync("bench/*.ts", { cwd: root }).map((file) => basename(file, ".ts"));
const [name, ...args] = process.argv.slice(2);
if (name === undefined || !names.includes(name)) {
  console.error(`Usage: npm run bench -- NAME, where NAME is one of: ${names.sort().join(", ")}.`);
  process.exit(2);
}

// Inside the package, so that the bundle finds node_modules and dist/.
const outfile = join(root, ".nx", "bench", `${name}.js`);
await build({
  absWorkingDir: root,
  entryPoints: [`bench/${name}.ts`],
  outfile,
  bundle: true,
  packages: "external",
  format: "esm",
  platform: "node",
  target: "node24",
  sourcemap: true,
});

const flags = ["--expose-gc", "--no-node-snapshot"];
const { status } = spawnSync(process.execPath, [...flags, outfile, ...args], { cwd: root, stdio: "inherit" });
process.exitCode = status ?? 1;
