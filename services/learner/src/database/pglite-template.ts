// An empty, unmigrated data folder, made once by the build. Unpacking it takes a fraction of the time and memory of
// `initdb`, and about half that of PGlite's own `loadDataDir`, which copies through its virtual file system.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";

export const TEMPLATE_FILE = "pglite-template.br";

/** The widest window, since the folder holds three nearly equal databases. */
const BROTLI = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };

/** A line of JSON with each path and its size, which is null for a folder, and then the files' bytes. */
export function packFolder(folder: string): Buffer {
  const entries = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((path) => ({
    path: path.replaceAll(sep, "/"),
    bytes: statSync(join(folder, path)).isFile() ? readFileSync(join(folder, path)) : undefined,
  }));
  const index = JSON.stringify(entries.map(({ path, bytes }) => [path, bytes?.length ?? null]));
  const parts = [Buffer.from(`${index}\n`), ...entries.flatMap(({ bytes }) => bytes ?? [])];
  return brotliCompressSync(Buffer.concat(parts), { params: BROTLI });
}

export function unpackFolder(packed: Buffer, folder: string): void {
  const archive = brotliDecompressSync(packed);
  let offset = archive.indexOf("\n") + 1;
  const index = JSON.parse(archive.toString("utf8", 0, offset)) as [path: string, size: number | null][];
  mkdirSync(folder, { mode: 0o700 });
  for (const [path, size] of index) {
    if (size === null) mkdirSync(join(folder, path), { recursive: true, mode: 0o700 });
    else writeFileSync(join(folder, path), archive.subarray(offset, (offset += size)), { mode: 0o600 });
  }
}
