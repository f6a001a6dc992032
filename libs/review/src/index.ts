export * from "./diff-lines.ts";
export * from "./reveal-hidden.ts";
export * from "./review.ts";
export * from "./reviewed-call.ts";
