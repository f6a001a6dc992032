export * from "./declarations.ts";
export * from "./global-declaration.ts";
export { resolveReference } from "./references.ts";
export * from "./signature.ts";
export { isIdentifier } from "./syntax.ts";
