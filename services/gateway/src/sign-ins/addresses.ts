// The addresses that Reprise gives to an authorization server.
import { RefusedError, signInCallbackUrl } from "@reprise/contracts";
import { z } from "zod";

export const CLIENT_METADATA_PATH = "/oauth/client.json";
const LOOPBACK_HOSTS = ["127.0.0.1", "localhost", "[::1]"];

export const clientMetadata = z.object({
  client_id: z.string(),
  client_name: z.string(),
  application_type: z.string(),
  redirect_uris: z.array(z.string()),
  grant_types: z.array(z.string()),
  response_types: z.array(z.string()),
  token_endpoint_auth_method: z.string(),
});
export type ClientMetadata = z.infer<typeof clientMetadata>;

/**
 * The code must come back to the browser's own machine or to the dashboard. With an address of their choice, someone
 * could have a colleague consent, and take the colleague's token for their own.
 */
export function checkRedirectUri(redirectUri: string, publicUrl: string | undefined): void {
  const { protocol, hostname } = new URL(redirectUri);
  if (protocol === "http:" && LOOPBACK_HOSTS.includes(hostname)) return;
  if (publicUrl !== undefined && redirectUri === signInCallbackUrl(new URL(publicUrl).href)) return;
  throw new RefusedError(
    "invalid_request",
    "A sign-in can come back only to loopback, or to the dashboard at http.publicUrl. Open the dashboard there, or run reprise login.",
  );
}

/** The gateway's Client ID Metadata Document, which must have an https address. */
export function clientMetadataOf(publicUrl: string | undefined): ClientMetadata | undefined {
  const url = URL.parse(publicUrl ?? "");
  if (url?.protocol !== "https:") return undefined;
  return {
    client_id: url.href.replace(/\/+$/, "") + CLIENT_METADATA_PATH,
    client_name: "Reprise",
    // Such a client may come back to any port on loopback (RFC 8252).
    application_type: "native",
    redirect_uris: [signInCallbackUrl(url.href), "http://127.0.0.1/callback", "http://localhost/callback"],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: "none",
  };
}
