export * from "./normalize.ts";
export { type ParsedSource, resetParser, tooDeep } from "./parse.ts";
export * from "./program-error.ts";
export * from "./tree.ts";
