export * from "./conversation.ts";
export * from "./conversations.ts";
export * from "./erasure.ts";
export * from "./state.ts";
export * from "./views.ts";
