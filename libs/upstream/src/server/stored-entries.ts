// The entries of the servers that tenants register. The log cannot be rewritten, so its events only name an entry, and
// the entry itself is kept in the vault, where it can be encrypted anew or deleted.
import { type HttpServer, registeredServer } from "@reprise/config";
import type { ServerRequest } from "@reprise/contracts";
import { canonicalJson } from "@reprise/util/json";
import { vaultNameOf } from "../oauth/credentials.ts";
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

/** Deletes the tokens that were got with it too. */
export async function deleteEntry(vault: Vault, ref: EntryRef): Promise<void> {
  const entry = await loadEntry(vault, ref);
  if (entry?.oauth) await vault.delete(vaultNameOf({ name: ref.name, entry }));
  await vault.delete(entryNameOf(ref));
}
