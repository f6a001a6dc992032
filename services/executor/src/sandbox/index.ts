export * from "./protocol.ts";
export { createSandbox } from "./sandbox.ts";
