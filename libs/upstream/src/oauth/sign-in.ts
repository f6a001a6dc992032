// The interactive half of OAuth. What lies between its two steps is in the vault, so any replica can take the second.
import { randomUUID } from "node:crypto";
import type { HttpServer } from "@reprise/config";
import { RefusedError, type SignInCallback, type SignInStart } from "@reprise/contracts";
import { messageOf } from "@reprise/util/errors";
import { proxyPasswords } from "@reprise/util/proxy";
import type { AddressGuard } from "../network/address-guard.ts";
import { type Fetch, HttpClient } from "../network/http-client.ts";
import { Redactor } from "../secrets/redactor.ts";
import { saveSignIn } from "./accounts.ts";
import {
  type Account,
  type Credentials,
  joinScopes,
  loadCredentials,
  providerOf,
  withRequestTimeout,
} from "./credentials.ts";

const REPLY_BYTES_MAX = 1024 * 1024;
const SIGN_IN_TTL_MS = 600_000;
const NOT_PENDING =
  "This sign-in was begun by someone else, has been used or has expired. Begin one of your own.";

export interface SignInAttempt {
  readonly account: Account;
  /** The person who signs in, even to a shared account. Nobody else can complete what they began. */
  readonly by: string;
  readonly guard?: AddressGuard | undefined;
}

interface Pending {
  readonly state: string;
  readonly expiresAt: number;
  readonly redirectUrl: string;
  readonly scope: string | undefined;
  /** Of the server's entry when it began. */
  readonly serverUrl: string;
  /** With the PKCE verifier. */
  readonly credentials: Credentials;
}

/** One for each person and server, so those that are abandoned do not pile up. */
function pendingNameOf({ account, by }: SignInAttempt): string {
  return `sign-in/${JSON.stringify([account.name, by])}`;
}

/** The server's refusal says where its authorization server is described, and which scope it wants. */
async function challengeOf({ transport, url, headers }: HttpServer, fetch: Fetch): Promise<Response> {
  const ping = { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }) };
  const response = await fetch(url, {
    ...(transport === "http" && ping),
    headers: {
      ...headers,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    },
  });
  await response.body?.cancel();
  return response;
}

async function withFetch<Result>(
  { account, guard }: SignInAttempt,
  work: (fetch: Fetch) => Promise<Result>,
): Promise<Result> {
  const http = new HttpClient({ messageBytesMax: REPLY_BYTES_MAX, guard });
  try {
    return await work(withRequestTimeout(http.fetch));
  } catch (error) {
    const reason = new Redactor([...account.entry.secrets, ...proxyPasswords()]).text(messageOf(error));
    throw new RefusedError("invalid_request", `The sign-in to "${account.name}" failed: ${reason}`);
  } finally {
    http.close();
  }
}

/** `gatewayClientId` is the address of the gateway's own Client ID Metadata Document. */
export async function beginSignIn(
  attempt: SignInAttempt,
  { redirectUrl, gatewayClientId }: { redirectUrl: string; gatewayClientId?: string | undefined },
): Promise<SignInStart> {
  const { account } = attempt;
  const { entry } = account;
  const { auth, extractWWWAuthenticateParams } = await import("@modelcontextprotocol/client");
  const state = randomUUID();
  const { widerScope, tokens } = await loadCredentials(account);
  const credentials: Credentials = { id: randomUUID(), widerScope };
  let page: URL | undefined;
  const scope = await withFetch(attempt, async (fetchFn) => {
    const asked = extractWWWAuthenticateParams(await challengeOf(entry, fetchFn));
    const wanted =
      entry.oauth?.scope ?? (widerScope ? joinScopes(asked.scope, tokens?.scope, widerScope) : asked.scope);
    const interaction = { redirectUrl, gatewayClientId, state, sendPersonTo: (url: URL) => (page = url) };
    await auth(providerOf(entry, credentials, interaction), {
      serverUrl: entry.url,
      resourceMetadataUrl: asked.resourceMetadataUrl,
      scope: wanted,
      fetchFn,
    });
    // The server chose it, and it is about to be handed to a browser.
    if (page && !/^https?:$/.test(page.protocol)) throw new Error("Its page has no web address.");
    return wanted;
  });
  const expiresAt = Date.now() + SIGN_IN_TTL_MS;
  const pending: Pending = { state, expiresAt, redirectUrl, scope, serverUrl: entry.url, credentials };
  if (page) await account.vault.write(pendingNameOf(attempt), JSON.stringify(pending));
  else await saveSignIn(account, credentials);
  return { url: page?.href, expiresAt };
}

/** Of several who try at once, on any replicas, one gets it. */
function takePending(attempt: SignInAttempt, state: string): Promise<Pending> {
  const { vault, entry } = attempt.account;
  const name = pendingNameOf(attempt);
  return vault.exclusively(name, async () => {
    const pending = JSON.parse((await vault.read(name)) ?? "null") as Pending | null;
    if (pending?.state !== state) throw new RefusedError("forbidden", NOT_PENDING);
    await vault.delete(name);
    const isCurrent = pending.expiresAt > Date.now() && pending.serverUrl === entry.url;
    if (!isCurrent) throw new RefusedError("forbidden", NOT_PENDING);
    return pending;
  });
}

export async function completeSignIn(
  attempt: SignInAttempt,
  { state, code, iss, error }: SignInCallback,
  options: { listsTools: boolean },
): Promise<void> {
  const { account } = attempt;
  const { redirectUrl, scope, serverUrl, credentials } = await takePending(attempt, state);
  const { auth } = await import("@modelcontextprotocol/client");
  await withFetch(attempt, async (fetchFn) => {
    if (code === undefined) throw new Error(`It was refused (${error ?? "no code"}).`);
    const provider = providerOf(account.entry, credentials, { redirectUrl, state, sendPersonTo: () => {} });
    await auth(provider, { serverUrl, scope, fetchFn, authorizationCode: code, iss });
  });
  await saveSignIn(account, { ...credentials, codeVerifier: undefined }, options);
}
