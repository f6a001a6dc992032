// Puts an empty PGlite data folder into dist/, which spares a first start the seconds that `initdb` takes.
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { packFolder, TEMPLATE_FILE } from "../services/learner/src/database/pglite-template.ts";

using folder = mkdtempDisposableSync(join(tmpdir(), "reprise-pglite-"));
// Closed cleanly, so that no start has anything to recover.
await (await PGlite.create({ dataDir: folder.path })).close();
mkdirSync("dist", { recursive: true });
writeFileSync(join("dist", TEMPLATE_FILE), packFolder(folder.path));
