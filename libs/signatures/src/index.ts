export * from "./declarations.ts";
export * from "./signature.ts";
export { isIdentifier } from "./syntax.ts";
