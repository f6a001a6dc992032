// Decides what becomes of each server that a client has. A server leaves its client only if Reprise will serve it.
import type { Change, FoundServer } from "@reprise/config";
import { type JsonObject, sameJson } from "@reprise/contracts";

export interface Imported {
  readonly file: string;
  readonly server: FoundServer;
  /** `present`: the configuration already has this entry. `conflict`: it has another under this name. */
  readonly outcome: "added" | "added_disabled" | "present" | "conflict";
  readonly isServed: boolean;
}

export interface ImportPlan {
  readonly servers: readonly Imported[];
  readonly changes: readonly Change[];
}

export interface Existing {
  readonly servers: readonly FoundServer[];
  /** The names that already have an entry under `permissions`. */
  readonly withPolicy: readonly string[];
}

/** Clients differ in whether they spell out what is implied or empty. */
function essence({ type, disabled: _disabled, enabled: _enabled, ...entry }: JsonObject): JsonObject {
  const filled = Object.entries(entry).filter(
    ([, value]) => typeof value !== "object" || Object.keys(value ?? {}).length > 0,
  );
  return { ...Object.fromEntries(filled), isSse: type === "sse" };
}

export function planImport(
  found: ReadonlyMap<string, readonly FoundServer[]>,
  existing: Existing,
): ImportPlan {
  const known = new Map(existing.servers.map((server) => [server.name, server]));
  const servers: Imported[] = [];
  const changes: Change[] = [];
  for (const [file, server] of [...found].flatMap(([file, all]) => all.map((one) => [file, one] as const))) {
    const { name, entry } = server;
    const rival = known.get(name);
    if (rival) {
      const isSame = sameJson(essence(rival.entry), essence(entry));
      servers.push({
        file,
        server,
        outcome: isSame ? "present" : "conflict",
        isServed: isSame && !rival.isDisabled,
      });
      continue;
    }
    // One entry that cannot be used would stop the whole file from loading.
    const isDisabled = server.isDisabled || server.problem !== undefined;
    known.set(name, { ...server, isDisabled });
    servers.push({ file, server, outcome: isDisabled ? "added_disabled" : "added", isServed: !isDisabled });
    changes.push({ path: ["mcpServers", name], value: isDisabled ? { ...entry, disabled: true } : entry });
    if (!existing.withPolicy.includes(name))
      changes.push({ path: ["permissions", name], value: { approvalMode: "writes" } });
  }
  return { servers, changes };
}
