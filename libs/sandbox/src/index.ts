export * from "./protocol.ts";
export { Placeholders } from "./host/placeholders.ts";
export { describeConfinement } from "./confinement/confinement.ts";
export { createSandbox, type SandboxSettings } from "./host/sandbox.ts";
