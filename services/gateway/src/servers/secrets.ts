import type { ServerEntry } from "@reprise/config";
import type { Registrations } from "@reprise/control";
import { entryNameOf, loadEntry, signInNamesOf, usesOAuth, type Vault } from "@reprise/upstream";

interface Secret {
  readonly server: string;
  /** Its name in the vault. */
  readonly name: string;
}

/** The entries of a tenant's registered servers, and the OAuth tokens of any of its servers. */
export async function secretsOf(
  vault: Vault,
  configured: ReadonlyMap<string, ServerEntry>,
  { servers }: Registrations,
): Promise<Secret[]> {
  const entries = [...configured];
  const secrets: Secret[] = [];
  for (const registration of servers.values()) {
    secrets.push({ server: registration.name, name: entryNameOf(registration) });
    const entry = await loadEntry(vault, registration);
    if (entry) entries.push([registration.name, entry]);
  }
  for (const [name, entry] of entries) {
    const names = usesOAuth(entry) ? await signInNamesOf({ name, entry, vault }) : [];
    secrets.push(...names.map((secret) => ({ server: name, name: secret })));
  }
  return secrets;
}
