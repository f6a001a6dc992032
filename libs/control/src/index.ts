export * from "./control.ts";
export * from "./control-view.ts";
