export * from "./call-lines.ts";
export * from "./call-numbers.ts";
export * from "./diff-lines.ts";
export * from "./reveal-hidden.ts";
export * from "./review-lines.ts";
export * from "./review.ts";
export * from "./reviewed-call.ts";
