// Compiles a script with V8's code cache. Node's own cache is made as a file is compiled, so it lacks every function
// that is compiled at its first call, which is nearly all of them. This one is made after they have run.
import {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { Script } from "node:vm";
// Not by name: an early Node 20 lacks `crc32`, and must be able to load this file.
import zlib from "node:zlib";

/** One start may have done little, so this many add to a cache what they ran. */
const STARTS_RECORDED = 4;
/** A server is recorded this soon, since V8 later drops the code that only its start ran. */
const SETTLED_MS = 5000;
/** A cache file is a checksum, the number of starts that it records, and V8's data. */
const CHECKSUM_BYTES = 4;

/** V8 compares only the length of the source, and trusts its data. So this covers both. */
function checksumOf(bytes, version) {
  return zlib.crc32(bytes.subarray(CHECKSUM_BYTES), zlib.crc32(version));
}

function readSource(file) {
  const descriptor = openSync(file);
  const { ino, size, mtimeMs, ctimeMs } = fstatSync(descriptor);
  const source = readFileSync(descriptor, "latin1");
  closeSync(descriptor);
  return { source, version: [ino, size, mtimeMs, ctimeMs].join() };
}

function readCache(cacheFile, version) {
  try {
    const bytes = readFileSync(cacheFile);
    if (bytes.readUInt32LE() !== checksumOf(bytes, version)) return undefined;
    return { starts: bytes[CHECKSUM_BYTES], data: bytes.subarray(CHECKSUM_BYTES + 1) };
  } catch {
    return undefined;
  }
}

function writeCache(cacheFile, version, starts, script) {
  const draft = `${cacheFile}.${process.pid}`;
  try {
    mkdirSync(dirname(cacheFile), { recursive: true });
    const descriptor = openSync(draft, "w", 0o600);
    try {
      const bytes = Buffer.concat([
        Buffer.alloc(CHECKSUM_BYTES),
        Buffer.of(starts),
        script.createCachedData(),
      ]);
      bytes.writeUInt32LE(checksumOf(bytes, version));
      writeFileSync(descriptor, bytes);
      renameSync(draft, cacheFile);
    } finally {
      closeSync(descriptor);
      rmSync(draft, { force: true });
    }
  } catch {
    // A cache that cannot be written only costs time.
  }
}

function recordOnceSettled(cacheFile, version, starts, script) {
  const timer = setTimeout(record, SETTLED_MS).unref();
  process.once("exit", record);
  function record() {
    clearTimeout(timer);
    process.off("exit", record);
    writeCache(cacheFile, version, starts, script);
  }
}

/** `file` must be ASCII. */
export function compileCached(file, cacheFile) {
  const { source, version } = readSource(file);
  const cache = readCache(cacheFile, version);
  const script = new Script(source, { filename: file, cachedData: cache?.data });
  const starts = cache === undefined || script.cachedDataRejected ? 0 : cache.starts;
  if (starts < STARTS_RECORDED) recordOnceSettled(cacheFile, version, starts + 1, script);
  return script;
}
