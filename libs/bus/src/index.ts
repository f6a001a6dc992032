export * from "./copy/index.ts";
export * from "./embedded/embedded-bus.ts";
export type { FaultLog } from "./faults.ts";
export * from "./jetstream/connect.ts";
export * from "./messenger.ts";
export * from "./port.ts";
export { PAYLOAD_BYTES_MAX, RECORD_BYTES_MAX } from "./rules.ts";
