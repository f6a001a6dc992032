export { AddressGuard, NOT_PUBLIC } from "./network/address-guard.ts";
export type { ToolCall, CallResult, ListedTool } from "./call/call.ts";
export { resultOf } from "./call/call-value.ts";
export { isPerPerson, usesOAuth } from "./oauth/authorizer.ts";
export { deleteSignIn, signInNamesOf } from "./oauth/accounts.ts";
export { type Account, loadCredentials } from "./oauth/credentials.ts";
export { beginSignIn, completeSignIn, type SignInAttempt } from "./oauth/sign-in.ts";
export { Vault } from "./secrets/vault.ts";
export {
  matchRules,
  type EffectivePolicy,
  effectivePolicyOf,
  type PolicyFacts,
  stricterPolicyOf,
} from "./server/policy.ts";
export {
  deleteEntry,
  entryNameOf,
  loadEntry,
  loadServerRequest,
  saveEntry,
} from "./server/stored-entries.ts";
export type { ServerState } from "./session/supervisor.ts";
export { Upstream, type UpstreamOptions } from "./server/upstream.ts";
