import type { Bus, Streams } from "@reprise/bus";
import type { Config } from "@reprise/config";
import {
  type AccessEvent,
  controlTopics,
  DEFAULT_TENANT,
  hasRole,
  type IssuedKey,
  type KeyRequest,
  type KeySummary,
  type Principal,
  RefusedError,
} from "@reprise/contracts";
import { ControlView, type Deletions, isDeletedState } from "@reprise/control";
import type { Logger } from "@reprise/platform/logging";
import type { Issuer } from "./issuer.ts";
import { KeyUses } from "./key-uses.ts";
import { claimOf, generateKey, hashKey, matchesHash } from "./keys.ts";

const OPERATOR: Principal = { tenant: DEFAULT_TENANT, id: "operator", role: "operator" };

const JWT = /^[\w-]+\.[\w-]+\.[\w-]*$/;

type StoredKey = Omit<KeySummary, "tenant" | "lastUsedAt"> & { readonly hash: string };

interface TenantAccess {
  readonly created: boolean;
  readonly keys: ReadonlyMap<string, StoredKey>;
}

function evolve(state: TenantAccess, event: AccessEvent, at: number): TenantAccess {
  if (event.type === "tenant.created") return { ...state, created: true };
  if (event.type === "secrets.resealed") return state;
  const keys = new Map(state.keys);
  const known = keys.get(event.id);
  if (event.type === "key.issued") {
    const { id, name, person, hash, role, expiresAt } = event;
    keys.set(id, { id, name, person, hash, role, createdAt: at, expiresAt, revoked: false });
  } else if (known) {
    keys.set(event.id, {
      ...known,
      ...(event.type === "key.renamed" ? { name: event.name } : { revoked: true }),
    });
  }
  return { ...state, keys };
}

interface Dependencies extends Pick<Config, "oidc"> {
  readonly bus: Bus;
  readonly deletions: Deletions;
  readonly logger: Logger;
  readonly operatorKey: string;
}

/** Tenants, their keys, and the tokens of an issuer. */
export class Access {
  readonly #streams: Streams;
  readonly #view: ControlView<AccessEvent, TenantAccess>;
  readonly #deletions: Deletions;
  readonly #uses: KeyUses;
  readonly #operatorHash: string;
  readonly #issuer: Promise<Issuer> | undefined;
  /** Each with its latest deletion, if any, as it was when the tenant was seen to exist. */
  readonly #knownTenants = new Map<string, string | undefined>([[DEFAULT_TENANT, undefined]]);

  constructor({ bus: { streams, records }, deletions, oidc, logger, operatorKey }: Dependencies) {
    this.#deletions = deletions;
    this.#streams = streams;
    const initial: TenantAccess = { created: false, keys: new Map() };
    this.#view = new ControlView(streams, controlTopics.access, { initial, evolve });
    this.#uses = new KeyUses(records, logger);
    this.#operatorHash = hashKey(operatorKey.trim());
    // A gateway with no issuer starts sooner without the library.
    this.#issuer = oidc && import("./issuer.ts").then(({ Issuer }) => new Issuer(oidc, logger));
  }

  async authenticate(key: string): Promise<Principal> {
    if (matchesHash(key, this.#operatorHash)) return OPERATOR;
    if (this.#issuer && JWT.test(key)) return this.#withKnownTenant(await (await this.#issuer).verify(key));
    const claim = claimOf(key);
    const stored = claim && (await this.#storedKey(claim.tenant, claim.id));
    if (!claim || !stored || !matchesHash(key, stored.hash)) {
      throw new RefusedError("unauthenticated", "The key is not valid.");
    }
    if (stored.revoked) throw new RefusedError("unauthenticated", "The key has been revoked.");
    if (stored.expiresAt !== undefined && stored.expiresAt <= Date.now()) {
      throw new RefusedError("unauthenticated", "The key has expired.");
    }
    this.#uses.note(claim.tenant, claim.id);
    return { ...claim, role: stored.role, name: stored.name, person: stored.person };
  }

  /** Says whether the tenant is new. */
  async createTenant(by: Principal, tenant: string): Promise<boolean> {
    await this.#deletions.remake(by, tenant);
    let isNew = false;
    await this.#view.update(tenant, ({ created }) => {
      isNew = !created && tenant !== DEFAULT_TENANT;
      return isNew ? { type: "tenant.created", by } : undefined;
    });
    return isNew;
  }

  async tenants(): Promise<string[]> {
    const listed = new Set([DEFAULT_TENANT, ...(await this.#streams.tenants(controlTopics.access.topic))]);
    for (const tenant of listed)
      if (isDeletedState(await this.#deletions.deletionOf(tenant))) listed.delete(tenant);
    return [...listed].sort();
  }

  async issueKey(
    by: Principal,
    tenant: string,
    { name, person, role, expiresAt }: KeyRequest,
  ): Promise<IssuedKey> {
    await this.checkManages(by, tenant);
    if (expiresAt !== undefined && expiresAt <= Date.now()) {
      throw new RefusedError("invalid_request", "expiresAt has passed. Give it in milliseconds since 1970.");
    }
    const { id, key } = generateKey(tenant);
    const { keys } = await this.#view.update(tenant, () => ({
      type: "key.issued",
      by,
      id,
      name,
      person,
      hash: hashKey(key),
      role,
      expiresAt,
    }));
    return { ...(await this.#summaryOf(tenant, keys.get(id)!)), key };
  }

  async keys(by: Principal, tenant: string): Promise<KeySummary[]> {
    await this.checkManages(by, tenant);
    const { keys } = await this.#view.latest(tenant);
    return Promise.all(keys.values().map((key) => this.#summaryOf(tenant, key)));
  }

  renameKey(by: Principal, tenant: string, id: string, name: string): Promise<KeySummary> {
    return this.#changeKey(by, tenant, id, (key) =>
      key.name === name ? undefined : { type: "key.renamed", by, id, name },
    );
  }

  revokeKey(by: Principal, tenant: string, id: string): Promise<KeySummary> {
    return this.#changeKey(by, tenant, id, ({ name, revoked }) =>
      revoked ? undefined : { type: "key.revoked", by, id, name },
    );
  }

  async noteResealed(by: Principal, count: number): Promise<void> {
    if (count > 0) await this.#view.update(DEFAULT_TENANT, () => ({ type: "secrets.resealed", by, count }));
  }

  close(): Promise<void> {
    return this.#view.close();
  }

  async #changeKey(
    by: Principal,
    tenant: string,
    id: string,
    decide: (key: StoredKey) => AccessEvent | undefined,
  ): Promise<KeySummary> {
    await this.checkManages(by, tenant);
    const { keys } = await this.#view.update(tenant, (state) => {
      const key = state.keys.get(id);
      // The id is not quoted, since a caller may have given the key itself by mistake.
      if (!key) throw new RefusedError("not_found", `The tenant ${tenant} has no key with that id.`);
      return decide(key);
    });
    return this.#summaryOf(tenant, keys.get(id)!);
  }

  async #summaryOf(tenant: string, { hash: _hash, ...key }: StoredKey): Promise<KeySummary> {
    return { ...key, tenant, lastUsedAt: await this.#uses.last(tenant, key.id) };
  }

  /** An issuer cannot make tenants. */
  async #withKnownTenant(who: Principal): Promise<Principal> {
    if (await this.#exists(who.tenant)) return who;
    throw new RefusedError("unauthenticated", `The token is valid, but there is no tenant ${who.tenant}.`);
  }

  async #storedKey(tenant: string, id: string): Promise<StoredKey | undefined> {
    if (!(await this.#exists(tenant))) return undefined;
    // Another replica may have issued it a moment ago.
    return (await this.#view.current(tenant)).keys.get(id) ?? (await this.#view.latest(tenant)).keys.get(id);
  }

  /** Asked before the view is, which would keep and follow every name that anyone made up. */
  async #exists(tenant: string): Promise<boolean> {
    const latest = await this.#deletions.deletionOf(tenant);
    if (isDeletedState(latest)) return false;
    if (this.#knownTenants.has(tenant) && this.#knownTenants.get(tenant) === latest?.deletion) return true;
    if (!(await this.#streams.last({ topic: controlTopics.access.topic, tenant }))) return false;
    this.#knownTenants.set(tenant, latest?.deletion);
    return true;
  }

  async checkManages(by: Principal, tenant: string): Promise<void> {
    const isVisible = by.tenant === tenant || hasRole(by, "operator");
    if (!isVisible || !(await this.#exists(tenant))) {
      throw new RefusedError("not_found", `There is no tenant ${tenant}.`);
    }
  }
}
