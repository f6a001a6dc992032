// One tenant's secrets at rest, and the lock that lets one process at a time change each.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Records } from "@reprise/bus";
import { deriveKey } from "@reprise/util/derived-keys";

const FORMAT = "v1";
const LOCK_LEASE_MS = 10_000;
const LOCK_POLL_MS = 50;
const UNLOCKED = "free";

interface VaultKeys {
  readonly vaultKey: Buffer;
  /** The first encrypts, and any decrypts. The vault key comes after them. */
  readonly encryptionKeys?: readonly Buffer[] | undefined;
}

/** `current` was under the first key already, and `unreadable` is under none of them. */
type Resealed = "resealed" | "current" | "unreadable" | "absent";

export class Vault {
  readonly #records: Records;
  readonly #tenant: string;
  readonly #vaultKey: Buffer;
  readonly #sealingKey: Buffer;
  readonly #keys: readonly Buffer[];

  constructor(records: Records, tenant: string, { vaultKey, encryptionKeys = [] }: VaultKeys) {
    this.#records = records;
    this.#tenant = tenant;
    this.#vaultKey = vaultKey;
    const rotated = encryptionKeys.map((key) => deriveKey(key, "vault"));
    this.#sealingKey = rotated[0] ?? vaultKey;
    this.#keys = [...rotated, vaultKey];
  }

  /** For what lasts as long as a run and cannot be listed, so that a rotation could not find it. */
  unrotated(): Vault {
    return new Vault(this.#records, this.#tenant, { vaultKey: this.#vaultKey });
  }

  /** Gives nothing if there is none, or if it was sealed under another key, tenant or name. */
  async read(name: string): Promise<string | undefined> {
    const record = await this.#records.get(this.#tenant, `vault/${name}`);
    return record && this.#openWithAnyKey(name, record.value);
  }

  async write(name: string, secret: string): Promise<void> {
    await this.#records.put(this.#tenant, `vault/${name}`, this.#seal(name, secret));
  }

  /** Encrypts it under the first key. It never overwrites what another process has written meanwhile. */
  async reseal(name: string): Promise<Resealed> {
    for (;;) {
      const record = await this.#records.get(this.#tenant, `vault/${name}`);
      if (!record) return "absent";
      if (this.#open(name, record.value, this.#sealingKey) !== undefined) return "current";
      const secret = this.#openWithAnyKey(name, record.value);
      if (secret === undefined) return "unreadable";
      const sealed = this.#seal(name, secret);
      const revision = await this.#records.put(this.#tenant, `vault/${name}`, sealed, record.revision);
      if (revision !== undefined) return "resealed";
    }
  }

  delete(name: string): Promise<void> {
    return this.#records.delete(this.#tenant, `vault/${name}`);
  }

  /** The holder keeps rewriting the lock. One that stands unchanged for a whole lease has lost its holder. */
  async exclusively<Value>(name: string, work: () => Promise<Value>): Promise<Value> {
    const key = `vault-lock/${name}`;
    let revision = Promise.resolve(await this.#lock(key));
    const rewrite = (value: string): Promise<number> =>
      (revision = revision.then(
        async (held) => (await this.#records.put(this.#tenant, key, value, held).catch(() => held)) ?? held,
      ));
    const heartbeat = setInterval(() => void rewrite("held"), LOCK_LEASE_MS / 5);
    try {
      return await work();
    } finally {
      clearInterval(heartbeat);
      await rewrite(UNLOCKED);
    }
  }

  async #lock(key: string): Promise<number> {
    for (let seen = { revision: -1, at: 0 }; ; await sleep(LOCK_POLL_MS)) {
      const { value, revision } = (await this.#records.get(this.#tenant, key)) ?? {
        value: UNLOCKED,
        revision: 0,
      };
      if (revision !== seen.revision) seen = { revision, at: performance.now() };
      if (value !== UNLOCKED && performance.now() - seen.at < LOCK_LEASE_MS) continue;
      const taken = await this.#records.put(this.#tenant, key, "held", revision);
      if (taken !== undefined) return taken;
    }
  }

  #seal(name: string, secret: string): string {
    const nonce = randomBytes(12);
    const cipher = createCipheriv("aes-256-gcm", this.#sealingKey, nonce).setAAD(this.#binding(name));
    const sealed = Buffer.concat([cipher.update(secret), cipher.final()]);
    const parts = [nonce, cipher.getAuthTag(), sealed].map((part) => part.toString("base64url"));
    return [FORMAT, ...parts].join(".");
  }

  #openWithAnyKey(name: string, value: string): string | undefined {
    return this.#keys.map((key) => this.#open(name, value, key)).find((secret) => secret !== undefined);
  }

  #open(name: string, value: string, key: Buffer): string | undefined {
    const [format, ...parts] = value.split(".");
    const [nonce, tag, sealed] = parts.map((part) => Buffer.from(part, "base64url"));
    if (format !== FORMAT || !nonce || !tag || !sealed) return undefined;
    try {
      const cipher = createDecipheriv("aes-256-gcm", key, nonce, { authTagLength: 16 });
      cipher.setAAD(this.#binding(name)).setAuthTag(tag);
      return Buffer.concat([cipher.update(sealed), cipher.final()]).toString();
    } catch {
      return undefined;
    }
  }

  #binding(name: string): Buffer {
    return Buffer.from(JSON.stringify([this.#tenant, name]));
  }
}
