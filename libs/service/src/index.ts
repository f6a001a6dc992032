export * from "./context.ts";
export * from "./create-context.ts";
export { type HandOffDelivery, type HandOffOptions, OnErasure, OnHandOff, OnQuery } from "./decorators.ts";
export * from "./erasures.ts";
export * from "./log-check.ts";
export * from "./microservice.ts";
export * from "./nest-logger.ts";
export * from "./thread-debts.ts";
