import { createHmac } from "node:crypto";
import { announce, type Bus } from "@reprise/bus";
import type { Config, ServerEntry } from "@reprise/config";
import { DEFAULT_TENANT } from "@reprise/contracts";
import { AddressGuard, isPerPerson, Upstream, type UpstreamOptions, Vault } from "@reprise/upstream";
import { canonicalJson } from "@reprise/util/json";
import { TIMER_MS_MAX } from "@reprise/util/waiting";

const HOUR_MS = 3_600_000;

interface Dependencies extends Pick<Config, "limits" | "decisions" | "tenantServers"> {
  readonly bus: Pick<Bus, "records" | "signals">;
  readonly secretKey: Buffer;
  readonly vaultKey: Buffer;
  readonly encryptionKeys?: readonly Buffer[] | undefined;
  readonly formatCommand?: ((verb: string, operand: string) => string) | undefined;
}

/** Opens connections to servers. It alone among the tools' classes holds the installation's keys. */
export class UpstreamFactory {
  readonly #dependencies: Dependencies;

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  vaultOf(tenant: string): Vault {
    return new Vault(this.#dependencies.bus.records, tenant, this.#dependencies);
  }

  open(
    tenant: string,
    server: Pick<UpstreamOptions, "name" | "entry" | "warn" | "onState" | "startsAfter" | "person">,
  ): Upstream {
    const { bus, limits, decisions, formatCommand } = this.#dependencies;
    return new Upstream({
      ...server,
      valueBytes: limits.valueBytes,
      sessionIdleMs: Math.min(decisions.expireAfterMs + HOUR_MS, TIMER_MS_MAX),
      vault: this.vaultOf(tenant),
      // What a server tells one person is not for the whole tenant.
      onNotice: isPerPerson(server.entry)
        ? undefined
        : (notice) => announce(bus.signals, tenant, server.name, notice),
      guard: this.guardOf(server.entry),
      signInCommand: tenant === DEFAULT_TENANT ? formatCommand?.("login", server.name) : undefined,
    });
  }

  guardOf(entry: ServerEntry): AddressGuard | undefined {
    const isRegistered = entry.transport !== "stdio" && entry.registered;
    return isRegistered ? new AddressGuard(this.#dependencies.tenantServers.allow) : undefined;
  }

  /** Keyed, because an entry holds secrets. Time-outs and the like do not change which tools a server has. */
  sourceOf(entry: ServerEntry): string {
    const identity =
      entry.transport === "stdio"
        ? [entry.command, entry.args, entry.env, entry.cwd]
        : [entry.url, entry.headers, entry.oauth];
    const filters = entry.enabledTools ? [entry.disabledTools, entry.enabledTools] : [entry.disabledTools];
    // The catalogue keeps more of an exposed tool, which only a new listing brings.
    const exposed = entry.expose ? [{ expose: entry.expose }] : [];
    return this.#digest(canonicalJson(["catalogue source", identity, ...filters, ...exposed])).slice(0, 32);
  }

  /** Stands for a registered server's address. */
  destinationOf(entry: ServerEntry): string | undefined {
    return entry.transport !== "stdio" && entry.registered
      ? this.#digest(`destination ${entry.url}`)
      : undefined;
  }

  #digest(text: string): string {
    return createHmac("sha256", this.#dependencies.secretKey).update(text).digest("hex");
  }
}
