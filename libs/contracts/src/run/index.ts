export * from "./decide-answer.ts";
export * from "./decide-command.ts";
export type { Decided, Refused } from "./decided.ts";
export * from "./evolve.ts";
export * from "./preview.ts";
export * from "./state.ts";
export { revisionFor, taskListOf } from "./steering.ts";
export * from "./trace-of.ts";
export * from "./views.ts";
