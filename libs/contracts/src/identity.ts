import { z } from "zod";

/** The tenant that owns the configuration file's servers. */
export const DEFAULT_TENANT = "default";

// Both ids become subject tokens, so neither may hold a dot, a space or a wildcard.
export const tenantId = z
  .string()
  .max(63)
  .regex(/^[a-z0-9][a-z0-9-]*$/);
export const runId = z.string().regex(/^[A-Za-z0-9_-]{1,64}$/);

/** Milliseconds since the Unix epoch. */
export const instant = z.number();

export const runRef = z.object({ tenant: tenantId, run: runId });
export type RunRef = z.infer<typeof runRef>;

const ROLES = ["agent", "approver", "admin", "operator"] as const;
export const role = z.enum(ROLES);
export type Role = z.infer<typeof role>;

/** Who did something. `id` names a key or a token's subject, and is never a secret. */
export const principal = z.object({ tenant: tenantId, id: z.string(), role });
export type Principal = z.infer<typeof principal>;

/** Each role can do all that the roles before it can. */
export function hasRole(who: Principal, needed: Role): boolean {
  return ROLES.indexOf(who.role) >= ROLES.indexOf(needed);
}
