export * from "./messenger.ts";
export * from "./port.ts";
