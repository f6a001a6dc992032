export type { Call, CallResult, ListedTool } from "./call.ts";
export { Vault } from "./oauth/vault.ts";
export { matchRules, type Ruling, rulingOf } from "./policy.ts";
export { checkSchema } from "./schema-check.ts";
export type { ServerState } from "./supervisor.ts";
export { Upstream, type UpstreamOptions } from "./upstream.ts";
export { within } from "./waiting.ts";
