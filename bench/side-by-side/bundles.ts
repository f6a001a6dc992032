import { join } from "node:path";
import { packageRoot } from "@reprise/util/package-files";

/** Where scripts/bench.ts puts the bundle of `NAME.entry.ts` of this folder. */
export const bundleOf = (name: string): string =>
  join(packageRoot, ".nx", "bench", "side-by-side", `${name}.entry.js`);

/** The entry under `mcpServers` that every engine gets. */
export const TOOL_SERVER: object = { command: process.execPath, args: [bundleOf("tools")] };
