import { hasRole, type Principal, type Role, type Submission } from "@reprise/contracts";

export type ConversationUse = "read" | "change";

/** An approver needs to see what led to a call, and an admin to clear up after a key that is gone. */
export const ROLE_FOR_OTHERS: Readonly<Record<ConversationUse, Role>> = { read: "approver", change: "admin" };

/** A conversation belongs to the key, or the token's subject, that started it. */
export function mayUse(who: Principal, owner: string | undefined, use: ConversationUse): boolean {
  return who.id === owner || hasRole(who, ROLE_FOR_OTHERS[use]);
}

/** Whoever aborts a conversation's run, or answers its question, steers the conversation. */
export function maySteer(who: Principal, { conversation, by }: Submission): boolean {
  return conversation === undefined || mayUse(who, by.id, "read");
}

/** Never more than the principal already has. */
export function withRoleAtMost(who: Principal, ceiling: Role | undefined): Principal {
  return ceiling !== undefined && hasRole(who, ceiling) ? { ...who, role: ceiling } : who;
}
