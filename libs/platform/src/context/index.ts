export * from "./context.ts";
export * from "./create-context.ts";
export * from "./erasures.ts";
export * from "./log-check.ts";
