import { signInCallbackUrl, type SignInListing, type SignInStart, type SignInView } from "@reprise/contracts";
import type { UseQueryResult } from "@tanstack/react-query";
import { path, post, request } from "../../api/http.ts";
import { queryClient } from "../../api/query-client.ts";
import { useGet } from "../../api/use-get.ts";

const STORAGE_KEY = "reprise.sign-in";

/** What this tab set out to do, kept while it is away at the authorization server. */
interface Departure {
  readonly server: string;
  readonly returnTo: string;
}

export function useSignIns(): UseQueryResult<SignInListing> {
  return useGet<SignInListing>("settings", "/v1/sign-ins");
}

/** Leaves the dashboard. `returnTo` is the page of it to come back to. */
export async function beginSignIn(departure: Departure): Promise<void> {
  const redirectUri = signInCallbackUrl(location.origin);
  const { url } = await post<SignInStart>(path`/v1/sign-ins/${departure.server}`, { redirectUri });
  if (url === undefined) return queryClient.invalidateQueries({ queryKey: ["settings"] });
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(departure));
  location.assign(url);
}

/** Gives the page to go on to. */
export async function completeSignIn(query: URLSearchParams): Promise<string> {
  const departure = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "null") as Departure | null;
  if (!departure) throw new Error("No sign-in was begun in this tab, so nothing was stored.");
  sessionStorage.removeItem(STORAGE_KEY);
  await post<SignInView>(path`/v1/sign-ins/${departure.server}/callback`, Object.fromEntries(query));
  return departure.returnTo;
}

export async function signOutOf(server: string): Promise<void> {
  await request("DELETE", path`/v1/sign-ins/${server}`);
  await queryClient.invalidateQueries({ queryKey: ["settings"] });
}
