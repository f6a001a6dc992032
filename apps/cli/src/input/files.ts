import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { decodeLines, decodeText } from "@reprise/util/decoding";
import { UsageError } from "@reprise/util/usage-error";
import type { Cli } from "../core/cli.ts";

const INPUT_MB_MAX = 64;
const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

export function nameOf(file: string): string {
  return file === "-" ? "standard input" : file;
}

export function fileError(verb: "read" | "write", file: string, error: unknown): UsageError {
  const { code = "", message } = error as NodeJS.ErrnoException;
  return new UsageError(`Cannot ${verb} ${nameOf(file)}: ${REASONS[code] ?? message}.`);
}

/** `-` is standard input. */
function openInput(cli: Cli, file: string): Readable {
  return file === "-" ? cli.host.stdin : createReadStream(cli.path(file));
}

export async function readInput(cli: Cli, file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of openInput(cli, file) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > INPUT_MB_MAX * 1024 * 1024) throw new Error(`it is larger than ${INPUT_MB_MAX} MB`);
    }
    return decodeText(Buffer.concat(chunks));
  } catch (error) {
    throw fileError("read", file, error);
  }
}

/** For a file too large to hold at once. */
export async function* readLines(cli: Cli, file: string): AsyncGenerator<string> {
  try {
    yield* decodeLines(openInput(cli, file));
  } catch (error) {
    throw fileError("read", file, error);
  }
}

async function replaceFile(bytes: Readable, file: string): Promise<void> {
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    await pipeline(bytes, createWriteStream(draft, { mode: 0o600, flush: true }));
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** For its owner only. A stream that breaks off leaves an earlier file of that name as it was. */
export async function saveStream(bytes: Readable, file: string): Promise<void> {
  try {
    const found = statSync(file, { throwIfNoEntry: false });
    // A pipe, a device or a link, such as /dev/stdout, is written to and must not be replaced.
    if (found && !found.isFile()) await pipeline(bytes, createWriteStream(file));
    else await replaceFile(bytes, found ? realpathSync(file) : file);
  } catch (error) {
    throw (error as NodeJS.ErrnoException).path ? fileError("write", file, error) : error;
  }
}
