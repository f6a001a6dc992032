export * from "./amendments.ts";
export * from "./capability-checks.ts";
export * from "./capability-versions.ts";
export * from "./control.ts";
export * from "./control-view.ts";
export * from "./deletions.ts";
export * from "./reject-deleted-tenants.ts";
export type { Registration, Registrations } from "./registrations.ts";
export * from "./seen-tools.ts";
