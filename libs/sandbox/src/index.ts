export * from "./protocol.ts";
export { Placeholders } from "./host/placeholders.ts";
export { createSandbox } from "./host/sandbox.ts";
