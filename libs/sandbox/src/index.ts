export * from "./protocol.ts";
export { createSandbox } from "./host/sandbox.ts";
