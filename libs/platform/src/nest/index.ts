export { type HandOffDelivery, type HandOffOptions, OnErasure, OnHandOff, OnQuery } from "./decorators.ts";
export * from "./microservice.ts";
export * from "./nest-logger.ts";
export * from "./providers.ts";
