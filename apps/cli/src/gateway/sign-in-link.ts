import type { GatewayClient } from "@reprise/client";
import { dashboardUrl, type SignInCode } from "@reprise/contracts";

/** The code is in the fragment, which a browser sends to no server or proxy. */
export async function signInLink(
  client: GatewayClient,
  page: string = dashboardUrl(client.url),
): Promise<{ url: string; expiresAt: number }> {
  const { code, expiresAt } = await client.request<SignInCode>("POST", "/v1/sign-in-codes");
  return { url: `${page}#code=${code}`, expiresAt };
}
