// What the services share for compiling programs.
export * from "./compile-hand-off.ts";
export * from "./compiler.ts";
export * from "./tenant-cache.ts";
