import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { builtFile } from "@reprise/util/package-files";
import { TEMPLATE_FILE, unpackFolder } from "./pglite-template.ts";

const FOLDER = "postgres";

/** Exists from the first migration until any damage. */
export function validMarkerOf(dataDir: string): string {
  return join(dataDir, FOLDER, "sound");
}

/** Gives the folder for PGlite to open, which is made anew unless it is sound. Call it under the lock. */
export function prepareFolder(dataDir: string): string {
  const folder = join(dataDir, FOLDER);
  if (!existsSync(validMarkerOf(dataDir))) rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const data = join(folder, "data");
  if (!existsSync(data)) unpackFolder(readFileSync(builtFile(TEMPLATE_FILE)), data);
  return data;
}
