// Where the package's own files are, whether it runs from source or from dist/.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

function findPackageRoot(folder: string): string {
  if (existsSync(join(folder, "package.json"))) return folder;
  if (dirname(folder) === folder) throw new Error("Reprise's package.json is missing.");
  return findPackageRoot(dirname(folder));
}

export const packageRoot: string = findPackageRoot(import.meta.dirname);

/** `builtFile("x.js")` is the bundle of `x.entry.ts`; `builtFile("guest/x.js")` that of `x.guest.ts`. */
export function builtFile(name: string): string {
  return join(packageRoot, "dist", name);
}

export function packageVersion(): string {
  return (JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")) as { version: string }).version;
}
