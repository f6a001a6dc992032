export * from "./meter.ts";
export * from "./metrics.ts";
export * from "./open-meter.ts";
export * from "./open-tracer.ts";
export * from "./tracer.ts";
