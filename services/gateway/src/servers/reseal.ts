import { DEFAULT_TENANT, type ResealReport } from "@reprise/contracts";
import type { ServiceContext } from "@reprise/platform/context";
import { entryNameOf, loadEntry, usesOAuth, Vault, vaultNameOf } from "@reprise/upstream";

interface Secret {
  readonly server: string;
  /** Its name in the vault. */
  readonly name: string;
}

/** The entries of a tenant's registered servers, and the OAuth tokens of any of its servers. */
async function secretsOf(
  { config, control }: ServiceContext,
  tenant: string,
  vault: Vault,
): Promise<Secret[]> {
  const entries = tenant === DEFAULT_TENANT ? Object.entries(config.mcpServers) : [];
  const secrets: Secret[] = [];
  for (const registration of (await control.servers.latest(tenant)).servers.values()) {
    secrets.push({ server: registration.name, name: entryNameOf(registration) });
    const entry = await loadEntry(vault, registration);
    if (entry) entries.push([registration.name, entry]);
  }
  for (const [name, entry] of entries) {
    if (usesOAuth(entry)) secrets.push({ server: name, name: vaultNameOf({ name, entry }) });
  }
  return secrets;
}

/** Encrypts every stored secret under the first key, so that the other keys can be dropped. */
export async function reseal(context: ServiceContext, tenants: readonly string[]): Promise<ResealReport> {
  const report: ResealReport = { resealed: 0, current: 0, unreadable: [] };
  for (const tenant of tenants) {
    const vault = new Vault(context.bus.records, tenant, context);
    for (const { server, name } of await secretsOf(context, tenant, vault)) {
      const outcome = await vault.reseal(name);
      if (outcome === "unreadable") report.unreadable.push({ tenant, server });
      else if (outcome !== "absent") report[outcome]++;
    }
  }
  return report;
}
