export * from "./amendments.ts";
export * from "./control.ts";
export * from "./control-view.ts";
export * from "./deletions.ts";
export * from "./fence.ts";
export type { Registration, Registrations } from "./registrations.ts";
export * from "./seen-tools.ts";
