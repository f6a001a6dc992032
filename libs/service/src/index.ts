export * from "./context.ts";
export * from "./create-context.ts";
export { type HandOffDelivery, type HandOffOptions, OnHandOff, OnQuery } from "./decorators.ts";
export * from "./microservice.ts";
export * from "./nest-logger.ts";
