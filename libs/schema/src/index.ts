export * from "./schema-checker.ts";
export { blankOf } from "./schema-outline.ts";
