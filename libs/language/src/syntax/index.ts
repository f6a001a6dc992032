export * from "./normalise.ts";
export { type Parsed, resetParser, tooDeep } from "./parse.ts";
export * from "./program-error.ts";
export { SCOPE_NAMES } from "./return-result.ts";
export * from "./tree.ts";
