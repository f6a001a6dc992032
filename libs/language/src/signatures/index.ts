export * from "./declarations.ts";
export { resolveReference } from "./references.ts";
export * from "./signature.ts";
export { isIdentifier } from "./syntax.ts";
