// How a person signs in to a server that uses OAuth.
import { z } from "zod";
import { instant } from "../identity.ts";
import { dashboardUrl } from "./dashboard.ts";

const text = z.string().min(1).max(8192);

/** A server that a person can sign in to, as it stands for the caller. */
export const signInView = z.object({
  server: z.string(),
  /** Each person has a sign-in of their own. Otherwise the tenant shares one, which only an admin may change. */
  perPerson: z.boolean(),
  signedIn: z.boolean(),
  /** Whether the server or its entry has asked for a sign-in. */
  required: z.boolean(),
  /** The loopback port that a client registered in advance must come back to. */
  callbackPort: z.number().optional(),
});
export type SignInView = z.infer<typeof signInView>;

export const signInListing = z.object({ signIns: z.array(signInView) });
export type SignInListing = z.infer<typeof signInListing>;

export const signInRequest = z.strictObject({
  /** Where the browser comes back to: the dashboard's `/ui/oauth/callback`, or an address on loopback. */
  redirectUri: z.url({ protocol: /^https?$/ }).max(2048),
});

/** The authorization server's page. There is none if it needs no person, and the sign-in is then done. */
export const signInStart = z.object({ url: z.string().optional(), expiresAt: instant });
export type SignInStart = z.infer<typeof signInStart>;

/** The query that the browser came back with. */
export const signInCallback = z.object({
  state: text,
  code: text.optional(),
  iss: text.optional(),
  error: text.optional(),
});
export type SignInCallback = z.infer<typeof signInCallback>;

export function signInCallbackUrl(gatewayUrl: string): string {
  return `${dashboardUrl(gatewayUrl)}oauth/callback`;
}

/** It holds no secret and names no run: whoever opens it can sign in only as themselves. */
export function signInPageUrl(gatewayUrl: string, server: string): string {
  return `${dashboardUrl(gatewayUrl)}sign-in/${encodeURIComponent(server)}`;
}
