import { z } from "zod";

/** The tenant that owns the configuration file's servers. */
export const DEFAULT_TENANT = "default";

// Both ids become subject tokens, so neither may hold a dot, a space or a wildcard.
export const tenantId = z
  .string()
  .max(63)
  .regex(/^[a-z0-9][a-z0-9-]*$/, "Expected lower-case letters, digits and hyphens, with no hyphen first");
export const runId = z.string().regex(/^[A-Za-z0-9_-]{1,64}$/, "Expected a run's id");

/** Milliseconds since the Unix epoch. */
export const instant = z.number();

export const runRef = z.object({ tenant: tenantId, run: runId });
export type RunRef = z.infer<typeof runRef>;

const ROLES = ["agent", "approver", "admin", "operator"] as const;
export const role = z.enum(ROLES);
export type Role = z.infer<typeof role>;

export const NAME_CHARS_MAX = 100;

/** It is shown in terminals and beside approvals, so it holds nothing that moves the cursor or turns text round. */
export const displayName = z
  .string()
  .trim()
  .min(1)
  .max(NAME_CHARS_MAX)
  .regex(/^[^\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]*$/u, "Expected one line, without control characters");

/**
 * Who did something. `id` names a key or a token's subject, and is never a secret. `name` is what they were called
 * at the time. It need not be unique, so it is only ever shown.
 */
export const principal = z.object({
  tenant: tenantId,
  id: z.string(),
  role,
  name: z.string().optional(),
  /** Whom a key was issued for. */
  person: z.string().optional(),
});
export type Principal = z.infer<typeof principal>;

/** What to call a principal or a key, wherever a person reads it. */
export function nameOf({ id, name }: Pick<Principal, "id" | "name">): string {
  return name ?? id;
}

/** Whose sign-ins a principal uses. A token's subject, or a key that was issued for nobody, is its own person. */
export function personOf({ id, person }: Principal): string {
  return person ?? id;
}

/** Each role can do all that the roles before it can. */
export function hasRole(who: Principal, needed: Role): boolean {
  return ROLES.indexOf(who.role) >= ROLES.indexOf(needed);
}
