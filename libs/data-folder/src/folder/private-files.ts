// Files that only their owner can read, and that no reader ever sees half written.
import { randomUUID } from "node:crypto";
import { existsSync, linkSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";

function writeDraft(file: string, text: string): string {
  const draft = `${file}.${randomUUID()}.tmp`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  return draft;
}

export function writePrivateFile(file: string, text: string): void {
  renameSync(writeDraft(file, text), file);
}

/** The file's text, after creating it if there is none. Processes that race all get the winner's. */
export function readOrCreatePrivateFile(file: string, create: () => string): string {
  if (!existsSync(file)) {
    const draft = writeDraft(file, create());
    try {
      linkSync(draft, file);
    } catch {
      // Either another process won, or this file system has no hard links.
      if (!existsSync(file)) renameSync(draft, file);
    }
    rmSync(draft, { force: true });
  }
  return readFileSync(file, "utf8");
}

/** Gives nothing for a file that is missing or damaged. */
export function readJsonFile<Content>(file: string): Content | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8")) as Content;
  } catch {
    return undefined;
  }
}
