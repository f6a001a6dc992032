// The interactive half of OAuth: a person's browser, and a loopback address for it to come back to.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { HttpServer } from "@reprise/config";
import { messageOf } from "@reprise/util/errors";
import { within } from "@reprise/util/waiting";
import { type Fetch, HttpClient } from "../network/http-client.ts";
import { Redactor } from "../secrets/redactor.ts";
import { type Credentials, providerOf, withRequestTimeout } from "./credentials.ts";

const REPLY_BYTES_MAX = 1024 * 1024;
const PERSON_TIMEOUT_MS = 600_000;

interface Callback extends Disposable {
  readonly url: string;
  readonly visit: Promise<{ readonly query: URLSearchParams; readonly response: ServerResponse }>;
}

/** Any web page can aim a request here, so one without the right `state` is ignored. */
async function listenForCallback(port: number, state: string): Promise<Callback> {
  const visit = Promise.withResolvers<Awaited<Callback["visit"]>>();
  const server = createServer((request, response) => {
    const url = URL.parse(request.url ?? "", "http://127.0.0.1");
    response.setHeader("content-type", "text/plain; charset=utf-8").setHeader("connection", "close");
    if (url?.pathname === "/callback" && url.searchParams.get("state") === state)
      visit.resolve({ query: url.searchParams, response });
    else response.writeHead(404).end("This is not the sign-in that Reprise is waiting for.");
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  // A fixed port means a client registered in advance, and other MCP clients have those registered under this name.
  const host = port === 0 ? "127.0.0.1" : "localhost";
  return {
    url: `http://${host}:${(server.address() as AddressInfo).port}/callback`,
    visit: visit.promise,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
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

async function authorize(
  entry: HttpServer,
  fetchFn: Fetch,
  sendPersonTo: (url: URL) => void,
): Promise<Credentials> {
  const { auth, extractWWWAuthenticateParams } = await import("@modelcontextprotocol/client");
  const asked = extractWWWAuthenticateParams(await challengeOf(entry, fetchFn));
  const options = {
    serverUrl: entry.url,
    resourceMetadataUrl: asked.resourceMetadataUrl,
    scope: entry.oauth?.scope ?? asked.scope,
    fetchFn,
  };
  const state = randomUUID();
  using callback = await listenForCallback(entry.oauth?.callbackPort ?? 0, state);
  const credentials: Credentials = {};
  const provider = providerOf(entry, credentials, {
    redirectUrl: callback.url,
    state,
    sendPersonTo(url) {
      // The server chose it, and it is about to be handed to the desktop.
      if (!/^https?:$/.test(url.protocol)) throw new Error("Its sign-in address is not a web address.");
      sendPersonTo(url);
    },
  });
  if ((await auth(provider, options)) === "AUTHORIZED") return credentials;

  const visit = await within(callback.visit, PERSON_TIMEOUT_MS);
  if (!visit) throw new Error(`Nobody signed in within ${PERSON_TIMEOUT_MS / 60_000} minutes.`);
  const { query, response } = visit;
  let page = "The sign-in failed. The terminal says why.";
  try {
    const authorizationCode = query.get("code");
    if (!authorizationCode) throw new Error(`The sign-in was refused (${query.get("error") ?? "no code"}).`);
    await auth(provider, { ...options, authorizationCode, iss: query.get("iss") ?? undefined });
    page = "You are signed in, and can close this page.";
    return credentials;
  } finally {
    response.end(page);
    if (!response.closed) await within(once(response, "close"), 1000);
  }
}

/** Gives the credentials for the caller to save. With client credentials no person is needed. */
export async function signIn(entry: HttpServer, sendPersonTo: (url: URL) => void): Promise<Credentials> {
  const http = new HttpClient({ messageBytesMax: REPLY_BYTES_MAX });
  try {
    return await authorize(entry, withRequestTimeout(http.fetch), sendPersonTo);
  } catch (error) {
    throw new Error(new Redactor(entry.secrets).text(messageOf(error)));
  } finally {
    http.close();
  }
}
