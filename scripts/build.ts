// Bundles every `*.entry.ts` (a process or worker) and `*.guest.ts` (code for isolates) into dist/.
import { createHash } from "node:crypto";
import { cpSync, globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";

function entryPoints(suffix: string): Record<string, string> {
  const files = globSync(`{apps,libs,services}/*/src/**/*${suffix}`);
  return Object.fromEntries(files.map((file) => [basename(file, suffix), file]));
}

function digestOfBundles(): string {
  const hash = createHash("sha256");
  for (const file of globSync("dist/**/*.js").sort()) hash.update(readFileSync(file));
  return hash.digest("hex");
}

const { version, dependencies } = JSON.parse(readFileSync("package.json", "utf8")) as {
  version: string;
  dependencies: object;
};

rmSync("dist", { recursive: true, force: true });

await build({
  entryPoints: entryPoints(".entry.ts"),
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node24",
  sourcemap: true,
  external: Object.keys(dependencies),
});

await build({
  entryPoints: entryPoints(".guest.ts"),
  outdir: "dist/guest",
  bundle: true,
  format: "iife",
  platform: "browser",
  target: "es2024",
});

// As a dependency isolated-vm would try to compile itself on older Node, so its prebuilt binaries ship instead.
for (const part of ["prebuilds", "LICENSE"]) {
  cpSync(`node_modules/isolated-vm/${part}`, `dist/isolated-vm/${part}`, { recursive: true });
}

// Written last: it marks the build as whole, and tells a command whether a running process is of the same one.
writeFileSync("dist/build.json", JSON.stringify({ version, digest: digestOfBundles() }));
