// What a cached value depends on. Stamps live on the log, so that a write on one executor is seen by all.
import { randomUUID } from "node:crypto";
import type { Records } from "@reprise/bus";
import { pathOfTool } from "@reprise/util/tool-names";

/** Values by scope. A value is still good while every stamp is as it was before the value was read. */
export type Stamped = Readonly<Record<string, string>>;

const serverScope = (tool: string): string => `cache/server/${pathOfTool(tool)[0]}`;
const toolScope = (tool: string): string => `cache/tool/${tool}`;

export function scopesOf(toolsRead: readonly string[], triggers: readonly string[] = []): string[] {
  return [...new Set([...toolsRead.map(serverScope), ...triggers.map(toolScope)])];
}

export function scopesHitBy(write: string): string[] {
  return [serverScope(write), toolScope(write)];
}

export async function readStamps(
  records: Records,
  tenant: string,
  scopes: readonly string[],
): Promise<Stamped> {
  const read = async (scope: string): Promise<[string, string]> => [
    scope,
    (await records.get(tenant, scope))?.value ?? "",
  ];
  return Object.fromEntries(await Promise.all(scopes.map(read)));
}

export async function renewStamps(
  records: Records,
  tenant: string,
  scopes: readonly string[],
): Promise<void> {
  await Promise.all(scopes.map((scope) => records.put(tenant, scope, randomUUID())));
}
