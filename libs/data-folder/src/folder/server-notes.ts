// What the folder's last owner knew of its servers, for a handshake that cannot wait for the next owner to start.
import { join } from "node:path";
import type { ServerSummary } from "@reprise/contracts";
import { readJsonFile, writePrivateFile } from "./private-files.ts";

export interface ServerNotes {
  readonly usable: readonly ServerSummary[];
  /** Those that the configuration file does not show to be denied. */
  readonly denied: readonly string[];
}

const fileIn = (dataDir: string): string => join(dataDir, "servers.json");

export function writeServerNotes(dataDir: string, notes: ServerNotes): void {
  writePrivateFile(fileIn(dataDir), JSON.stringify(notes));
}

export function readServerNotes(dataDir: string): ServerNotes {
  return { usable: [], denied: [], ...readJsonFile<ServerNotes>(fileIn(dataDir)) };
}
