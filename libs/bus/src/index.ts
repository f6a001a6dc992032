export * from "./copy/index.ts";
export * from "./embedded/embedded-bus.ts";
export type { FaultLog } from "./port/faults.ts";
export * from "./jetstream/index.ts";
export * from "./port/messenger.ts";
export * from "./port/port.ts";
export * from "./port/call-progress.ts";
export * from "./port/server-notices.ts";
export { PAYLOAD_BYTES_MAX, RECORD_BYTES_MAX } from "./port/limits.ts";
