// What the operator decides for tenants: where their servers may be, and whose tokens are believed.
import { z } from "zod";

const LOOPBACK_HOST = /^(localhost|127(\.\d+){3}|\[::1\])$/;

const hostPattern = z.string().regex(/^(\*\.)?([a-z0-9-]+\.)*[a-z][a-z0-9-]*$/i, "Expected a host's name");
const place = z.union(
  [z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6(), hostPattern],
  "Expected an IP address, a range such as 10.1.0.0/16, or a host name such as *.corp.example",
);

export const tenantServers = z.strictObject({
  /** Addresses, ranges and host names that tenants' servers may have although they are not public. */
  allow: z.array(place).default([]),
  /** How many servers one tenant may register. */
  max: z.number().int().nonnegative().default(64),
});

/** Whoever could change what comes from there could make tokens. */
export function isTamperProof(address: string): boolean {
  const url = URL.parse(address);
  return url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK_HOST.test(url.hostname));
}

const trustedUrl = z.string().refine(isTamperProof, "Expected an https:// address, or http:// on loopback");

export const oidc = z.strictObject({
  /** Exactly as in a token's `iss`. */
  issuer: trustedUrl,
  audience: z.string().min(1),
  tenantClaim: z.string().min(1).default("tenant"),
  roleClaim: z.string().min(1).default("role"),
  /** Where the issuer's keys are, if its discovery document is not to be asked. */
  jwksUrl: trustedUrl.optional(),
  /** A public client of the issuer, through which people sign in to the dashboard. */
  clientId: z.string().min(1).optional(),
  /** What MCP clients are told to ask the issuer for. */
  scopes: z.array(z.string().regex(/^[!#-[\]-~]+$/, "A scope has no spaces or quotes")).default([]),
});
export type OidcSettings = z.infer<typeof oidc>;
