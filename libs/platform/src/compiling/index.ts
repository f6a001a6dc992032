// What the analyzer and the optimizer share as services.
export * from "./compile-hand-off.ts";
export * from "./tenant-cache.ts";
