// How a person reaches the dashboard, and signs in to it.
import { z } from "zod";
import { instant, principal } from "../identity.ts";

/** `code` goes in the fragment of a link, and works once. */
export const signInCode = z.object({ code: z.string(), expiresAt: instant });
export type SignInCode = z.infer<typeof signInCode>;

/** Every request of the session sends `proof` as the header Reprise-Session, beside the cookie. */
export const dashboardSession = z.object({ proof: z.string(), who: principal, expiresAt: instant });
export type DashboardSession = z.infer<typeof dashboardSession>;

/** The OIDC issuer's page, and what the dashboard keeps until the browser is back from it. */
export const issuerDeparture = z.object({ url: z.string(), state: z.string(), verifier: z.string() });
export type IssuerDeparture = z.infer<typeof issuerDeparture>;

export function issuerCallbackUrl(gatewayUrl: string): string {
  return `${dashboardUrl(gatewayUrl)}session/callback`;
}

export function dashboardUrl(gatewayUrl: string): string {
  return `${gatewayUrl.replace(/\/+$/, "")}/ui/`;
}

/** It holds no secret: whoever opens it must be signed in. */
export function runPageUrl(gatewayUrl: string, run: string): string {
  return `${dashboardUrl(gatewayUrl)}runs/${encodeURIComponent(run)}`;
}
