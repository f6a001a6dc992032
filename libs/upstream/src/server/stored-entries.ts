// The entries of the servers that tenants register. The log cannot be rewritten, so its events only name an entry, and
// the entry itself is kept in the vault, where it can be encrypted anew or deleted.
import { type HttpServer, registeredServer } from "@reprise/config";
import type { ServerRequest } from "@reprise/contracts";
import { canonicalJson } from "@reprise/util/json";
import { signInNamesOf } from "../oauth/accounts.ts";
import type { Vault } from "../secrets/vault.ts";

interface EntryRef {
  readonly name: string;
  /** New for each change of the entry. */
  readonly version: string;
}

export function entryNameOf({ name, version }: EntryRef): string {
  return `server/${JSON.stringify([name, version])}`;
}

export function saveEntry(vault: Vault, ref: EntryRef, request: ServerRequest): Promise<void> {
  return vault.write(entryNameOf(ref), canonicalJson(request));
}

/** Gives nothing if it has been replaced, or no key of the vault opens it. */
export async function loadServerRequest(vault: Vault, ref: EntryRef): Promise<ServerRequest | undefined> {
  const stored = await vault.read(entryNameOf(ref));
  return stored === undefined ? undefined : (JSON.parse(stored) as ServerRequest);
}

export async function loadEntry(vault: Vault, ref: EntryRef): Promise<HttpServer | undefined> {
  const request = await loadServerRequest(vault, ref);
  return request && registeredServer(request);
}

/** Deletes the tokens that were got with it too, bar people's sign-ins that the `current` entry shares with it. */
export async function deleteEntry(vault: Vault, ref: EntryRef, current?: EntryRef): Promise<void> {
  const tokensOf = async (entry: HttpServer | undefined): Promise<string[]> =>
    entry?.oauth ? signInNamesOf({ name: ref.name, entry, vault }) : [];
  const inUse = current && (await loadEntry(vault, current));
  const kept = inUse?.oauth?.grant === "authorization_code" ? await tokensOf(inUse) : [];
  for (const name of await tokensOf(await loadEntry(vault, ref)))
    if (!kept.includes(name)) await vault.delete(name);
  await vault.delete(entryNameOf(ref));
}
