export * from "./journal.ts";
export * from "./journals.ts";
export type { ListRequest, RunPage } from "./run-index.ts";
export { Signer } from "./signer.ts";
export * from "./verify.ts";
