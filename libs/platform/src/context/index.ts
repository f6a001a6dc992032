export * from "./context.ts";
export * from "./create-context.ts";
export * from "./erasures.ts";
export * from "./live-config.ts";
export * from "./log-check.ts";
