import type { ServerEvent, ServerOutline, ServerPolicy } from "@reprise/contracts";

export interface Registration {
  readonly name: string;
  /** Names the encrypted entry. */
  readonly version: string;
  readonly outline: ServerOutline;
}

/** What a tenant's admins have set, by server. */
export interface Registrations {
  readonly servers: ReadonlyMap<string, Registration>;
  readonly policies: ReadonlyMap<string, ServerPolicy>;
}

export const NO_REGISTRATIONS: Registrations = { servers: new Map(), policies: new Map() };

export function evolveRegistrations(state: Registrations, event: ServerEvent): Registrations {
  const servers = new Map(state.servers);
  const policies = new Map(state.policies);
  const { server: name } = event;
  switch (event.type) {
    case "server.registered":
      servers.set(name, { name, version: event.version, outline: event.outline });
      break;
    case "server.unregistered":
      servers.delete(name);
      // A later server of this name must earn its own trust.
      policies.delete(name);
      break;
    case "policy.set":
      policies.set(name, event.policy);
      break;
    case "policy.cleared":
      policies.delete(name);
      break;
  }
  return { servers, policies };
}
