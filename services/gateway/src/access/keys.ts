import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

const ID_BYTES = 6;
const SECRET_BYTES = 32;
// A key names its tenant and its id, so that checking it takes one look-up. Neither can hold an underscore.
const KEY_PATTERN = /^rk_([a-z0-9][a-z0-9-]{0,62})_([0-9a-f]{12})_[\w-]{43}$/;

/** A key is random and long, so a slow hash would add nothing. */
export function hashKey(key: string): string {
  return createHash("sha256").update(key).digest("hex");
}

export function matchesHash(key: string, hash: string): boolean {
  return timingSafeEqual(Buffer.from(hashKey(key)), Buffer.from(hash));
}

export function generateKey(tenant: string): { id: string; key: string } {
  const id = randomBytes(ID_BYTES).toString("hex");
  return { id, key: `rk_${tenant}_${id}_${randomBytes(SECRET_BYTES).toString("base64url")}` };
}

/** Whose key this claims to be. */
export function claimOf(key: string): { tenant: string; id: string } | undefined {
  const [, tenant, id] = KEY_PATTERN.exec(key) ?? [];
  return tenant === undefined || id === undefined ? undefined : { tenant, id };
}

export function bearerOf({ authorization = "" }: IncomingHttpHeaders): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(authorization)?.[1];
}
