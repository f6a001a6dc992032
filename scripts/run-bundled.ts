// Node cannot run the project's sources as they are, because of their path aliases and decorators.
import { spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { build } from "esbuild";

export const root: string = join(import.meta.dirname, "..");
/** Inside the package, so that the bundles find node_modules and dist/. */
export const bundles: string = join(root, ".nx");

/** Ends this process too if it fails. */
export function runNode(args: readonly string[]): void {
  const { status } = spawnSync(process.execPath, args, { cwd: root, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

/** Bundles `main`, and the processes that it starts, to the same paths under `bundles`. Then runs it. */
export async function runBundled(
  main: string,
  args: readonly string[],
  others: readonly string[] = [],
): Promise<void> {
  await build({
    absWorkingDir: root,
    entryPoints: [main, ...others],
    outbase: dirname(main),
    outdir: join(bundles, dirname(main)),
    bundle: true,
    packages: "external",
    format: "esm",
    platform: "node",
    target: "node24",
    sourcemap: true,
  });
  runNode(["--expose-gc", "--no-node-snapshot", join(bundles, main.replace(/\.ts$/, ".js")), ...args]);
}
