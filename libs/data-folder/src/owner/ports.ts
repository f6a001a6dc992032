// Which data folder is served on which port, so that a page's address is enough to find its Reprise.
import { mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { stateFolder } from "../folder/paths.ts";
import { readJsonFile, writePrivateFile } from "../folder/private-files.ts";
import { askOwner } from "./client.ts";

const LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"];

const noteFile = ({ port }: URL, env: NodeJS.ProcessEnv): string =>
  join(stateFolder(env), "ports", `${port}.json`);

/** Gives the way to take the note back. */
export function notePort(url: string, dataDir: string, env: NodeJS.ProcessEnv): () => void {
  const file = noteFile(new URL(url), env);
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writePrivateFile(file, JSON.stringify({ dataDir }));
  } catch {
    // A container often has no home that can be written, and serves all the same.
    return () => {};
  }
  return () => rmSync(file, { force: true });
}

/** The folder of this user's Reprise at that address. A note can outlive its process, so the owner is asked. */
export async function folderServedAt(address: URL, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const note = readJsonFile<{ dataDir: string }>(noteFile(address, env));
  const owner = note && (await askOwner(note.dataDir, "attach"));
  if (!owner) return undefined;
  const { hostname, port } = new URL(owner.url);
  const isThere = port === address.port && [hostname, ...LOOPBACK_HOSTS].includes(address.hostname);
  return isThere ? note.dataDir : undefined;
}
