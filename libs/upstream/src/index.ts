export type { Call, CallResult, ListedTool } from "./call.ts";
export { usesOAuth } from "./oauth/authorizer.ts";
export { type Credentials, saveCredentials } from "./oauth/credentials.ts";
export { signIn } from "./oauth/sign-in.ts";
export { Vault } from "./oauth/vault.ts";
export { matchRules, type Ruling, rulingOf } from "./policy.ts";
export { checkSchema } from "./schema-check.ts";
export type { ServerState } from "./supervisor.ts";
export { Upstream, type UpstreamOptions } from "./upstream.ts";
