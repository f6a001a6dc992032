// Signing in to the dashboard through the OIDC issuer.
import { issuerCallbackUrl, type IssuerDeparture } from "@reprise/contracts";
import { request } from "../api/http.ts";

const STORAGE_KEY = "reprise.issuer";

type Kept = IssuerDeparture & { readonly returnTo: string };

export async function leaveForIssuer(): Promise<void> {
  const departure = await request<IssuerDeparture>("POST", "/v1/session/issuer");
  const kept: Kept = { ...departure, returnTo: location.href };
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(kept));
  location.assign(departure.url);
}

export function isBackFromIssuer(): boolean {
  return location.origin + location.pathname === issuerCallbackUrl(location.origin);
}

/** Goes back to the address that was left, and gives the headers that begin a session. */
export function takeIssuerAnswer(): Record<string, string> {
  const query = new URLSearchParams(location.search);
  const kept = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "null") as Kept | null;
  sessionStorage.removeItem(STORAGE_KEY);
  history.replaceState(null, "", kept?.returnTo ?? "/ui/");
  // Otherwise a link could sign this browser in as someone else.
  if (!kept || query.get("state") !== kept.state) throw new Error("That sign-in was not begun in this tab.");
  const code = query.get("code");
  if (code === null) throw new Error(`The issuer refused the sign-in (${query.get("error") ?? "no code"}).`);
  const iss = query.get("iss");
  return { "reprise-code": code, "reprise-verifier": kept.verifier, ...(iss && { "reprise-issuer": iss }) };
}
