export type { Gateway, Session } from "./gateway.ts";
export * from "./http.ts";
export * from "./stdio.ts";
