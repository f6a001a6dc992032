export * from "./free-port.ts";
export * from "./lab.ts";
export type { LabArgs, LabResult } from "./lab-tools.ts";
export * from "./nats.ts";
export * from "./postgres.ts";
export type { TestServer } from "./server-process.ts";
export * from "./temp-folder.ts";
export * from "./test-context.ts";
export * from "./until.ts";
