export * from "./lines.ts";
export * from "./rewriter.ts";
