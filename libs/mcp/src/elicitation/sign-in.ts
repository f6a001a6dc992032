import type { ClientCapabilities } from "@modelcontextprotocol/server";
import { type Decision, type RunView, signInPageUrl } from "@reprise/contracts";
import type { McpSettings } from "../session/session.ts";

export const NOT_SIGNED_IN = "The user was given the link to sign in, and has not signed in yet.";

export interface SignInLink {
  readonly decision: Decision;
  readonly params: { readonly message: string; readonly url: string };
}

/** The link holds no secret and decides nothing, so any client that can open one is given it. */
export function signInLinkOf(
  { pending }: RunView,
  capabilities: ClientCapabilities | undefined,
  { gatewayUrl }: McpSettings,
): SignInLink | undefined {
  const decision = pending.find(({ signIn }) => signIn !== undefined);
  const gateway = gatewayUrl?.();
  if (!decision?.signIn || gateway === undefined || !capabilities?.elicitation?.url) return undefined;
  const url = signInPageUrl(gateway, decision.signIn.server);
  return { decision, params: { message: decision.question ?? "", url } };
}
