export * from "./declarations.ts";
export * from "./signature.ts";
