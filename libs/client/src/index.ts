export * from "./export-reader.ts";
export * from "./gateway-client.ts";
export { type RequestOptions, UnreachableError } from "./transport.ts";
