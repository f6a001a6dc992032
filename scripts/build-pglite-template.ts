// Puts an empty PGlite data folder into dist/. `initdb` takes seconds, so the last one is kept while its inputs are unchanged.
import { hash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packFolder, TEMPLATE_FILE } from "../services/learner/src/database/pglite-template.ts";

const INPUTS = [
  "node_modules/@electric-sql/pglite/package.json",
  "services/learner/src/database/pglite-template.ts",
  import.meta.filename,
];
const KEPT = join(".nx", "pglite");

export async function buildPgliteTemplate(): Promise<void> {
  const kept = join(KEPT, hash("sha256", Buffer.concat(INPUTS.map((file) => readFileSync(file)))));
  if (!existsSync(kept)) {
    rmSync(KEPT, { recursive: true, force: true });
    mkdirSync(KEPT, { recursive: true });
    const { PGlite } = await import("@electric-sql/pglite");
    const dataDir = join(KEPT, "data");
    // Closed cleanly, so that no start has anything to recover.
    await (await PGlite.create({ dataDir })).close();
    writeFileSync(`${kept}.partial`, packFolder(dataDir));
    renameSync(`${kept}.partial`, kept);
    rmSync(dataDir, { recursive: true });
  }
  cpSync(kept, join("dist", TEMPLATE_FILE));
}
