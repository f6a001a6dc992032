// From the claims of a token that has been verified, to whom it stands for.
import type { OidcSettings } from "@reprise/config";
import { displayName, type Principal, RefusedError, tenantId } from "@reprise/contracts";
import { isJsonObject } from "@reprise/util/json";

/** Highest first. The operator's role comes from the operator's key alone. */
const TOKEN_ROLES = ["admin", "approver", "agent"] as const;

/** Best first. */
const NAME_CLAIMS = ["name", "email", "preferred_username"] as const;

type Claims = Readonly<Record<string, unknown>>;

/** A name with dots is a path, as in `realm_access.roles`, unless a claim has that very name, as a URL does. */
function claimAt(claims: Claims, name: string): unknown {
  if (Object.hasOwn(claims, name)) return claims[name];
  const step = (value: unknown, key: string): unknown =>
    isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return name.split(".").reduce(step, claims);
}

function valuesOf(claim: unknown): readonly unknown[] {
  return typeof claim === "string" ? claim.split(" ") : [claim].flat();
}

export function principalOf(
  claims: Claims,
  { tenantClaim, roleClaim }: Pick<OidcSettings, "tenantClaim" | "roleClaim">,
): Principal {
  const { sub: subject } = claims;
  if (typeof subject !== "string" || subject === "")
    throw new RefusedError("unauthenticated", 'The token has no subject in its claim "sub".');
  const [named, ...others] = valuesOf(claimAt(claims, tenantClaim));
  const tenant = tenantId.safeParse(named);
  if (!tenant.success || others.length > 0)
    throw new RefusedError("unauthenticated", `The token's claim "${tenantClaim}" does not name one tenant.`);
  const roles = valuesOf(claimAt(claims, roleClaim));
  const role = TOKEN_ROLES.find((one) => roles.includes(one));
  if (!role) {
    const message = `The token's claim "${roleClaim}" has none of the roles ${TOKEN_ROLES.join(", ")}.`;
    throw new RefusedError("forbidden", message);
  }
  const name = NAME_CLAIMS.map((claim) => displayName.safeParse(claims[claim]).data).find(Boolean);
  return { tenant: tenant.data, id: `oidc:${subject}`, role, name };
}
