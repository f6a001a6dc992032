// One tenant's secrets at rest, and the lock that lets one process at a time change each.
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Records } from "@reprise/bus";

const FORMAT = "v1";
const LOCK_LEASE_MS = 10_000;
const LOCK_POLL_MS = 50;
const UNLOCKED = "free";

export class Vault {
  readonly #records: Records;
  readonly #tenant: string;
  readonly #key: Buffer;

  constructor(records: Records, tenant: string, secretKey: Buffer) {
    this.#records = records;
    this.#tenant = tenant;
    this.#key = Buffer.from(hkdfSync("sha256", secretKey, "", `reprise upstream credentials ${FORMAT}`, 32));
  }

  /** Gives nothing if there is none, or if it was sealed under another key, tenant or name. */
  async read(name: string): Promise<string | undefined> {
    const record = await this.#records.get(this.#tenant, `vault/${name}`);
    const [format, ...parts] = record?.value.split(".") ?? [];
    const [nonce, tag, sealed] = parts.map((part) => Buffer.from(part, "base64url"));
    if (format !== FORMAT || !nonce || !tag || !sealed) return undefined;
    try {
      const cipher = createDecipheriv("aes-256-gcm", this.#key, nonce, { authTagLength: 16 });
      cipher.setAAD(this.#binding(name)).setAuthTag(tag);
      return Buffer.concat([cipher.update(sealed), cipher.final()]).toString();
    } catch {
      return undefined;
    }
  }

  async write(name: string, secret: string): Promise<void> {
    const nonce = randomBytes(12);
    const cipher = createCipheriv("aes-256-gcm", this.#key, nonce).setAAD(this.#binding(name));
    const sealed = Buffer.concat([cipher.update(secret), cipher.final()]);
    const parts = [nonce, cipher.getAuthTag(), sealed].map((part) => part.toString("base64url"));
    await this.#records.put(this.#tenant, `vault/${name}`, [FORMAT, ...parts].join("."));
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

  #binding(name: string): Buffer {
    return Buffer.from(JSON.stringify([this.#tenant, name]));
  }
}
