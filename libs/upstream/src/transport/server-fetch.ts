// What every request to an HTTP server has in common: its token and cookies, and the refusals that it may meet.
import { extractWWWAuthenticateParams } from "@modelcontextprotocol/client";
import type { HttpServer } from "@reprise/config";
import type { Fetch } from "../network/http-client.ts";
import type { Authorizer } from "../oauth/authorizer.ts";
import { CredentialsError, HttpStatusError, NotSentError } from "../protocol/errors.ts";
import { isBlank, membersOf } from "../protocol/members.ts";
import { jsonIn, rpcErrorOf } from "../protocol/messages.ts";
import { isBusy, type Throttle } from "../throttle/throttle.ts";
import type { SessionCookies } from "./cookies.ts";

const SETUP_TRIES_MAX = 3;

export interface ServerAccess {
  readonly fetch: Fetch;
  readonly authorizer: Authorizer | undefined;
  readonly throttle: Throttle;
}

/**
 * A `call` is never repeated here, since its sender must check its lease first. `setup` is the handshake and the list
 * of tools. `other` is a notification, an answer, a goodbye or a stream to listen to.
 */
export type Purpose = "call" | "setup" | "other";

async function statusError(response: Response): Promise<HttpStatusError> {
  const text = await response.text();
  const { error } = membersOf(jsonIn(text), ["error"]);
  const rpcError = typeof error === "object" && !isBlank(error) ? rpcErrorOf(error) : undefined;
  return new HttpStatusError(response.status, rpcError?.message ?? text, isBusy(response), rpcError);
}

/** Nothing if the 403 has another cause. */
async function scopeError(
  response: Response,
  authorizer: ServerAccess["authorizer"],
): Promise<Error | undefined> {
  const body = membersOf(jsonIn(await response.text()));
  const { error = body.error, scope = body.scope } = extractWWWAuthenticateParams(response);
  if (error !== "insufficient_scope") return undefined;
  const named = typeof scope === "string" ? scope : undefined;
  const lacking = named ? `the scope "${named}"` : "a scope that the server does not name";
  const problem = `The token lacks ${lacking} (HTTP 403, insufficient_scope).`;
  return (
    authorizer?.stepUp(named, problem) ??
    new CredentialsError(`${problem} Give the server's entry a token that has it.`)
  );
}

export class ServerFetch {
  readonly #server: HttpServer;
  readonly #access: ServerAccess;
  readonly #cookies: SessionCookies;

  constructor(server: HttpServer, access: ServerAccess, cookies: SessionCookies) {
    this.#server = server;
    this.#access = access;
    this.#cookies = cookies;
  }

  async fetch(url: string | URL, init: RequestInit, purpose: Purpose): Promise<Response> {
    const { authorizer } = this.#access;
    const send = (): Promise<Response> =>
      purpose === "setup" ? this.#sendBetweenPauses(url, init) : this.#send(url, init, purpose);
    const token = authorizer?.token;
    let response = await send();
    if (response.status === 401 && authorizer) {
      await authorizer.renew(token, response);
      if (purpose !== "call") response = await send();
    }
    const refusal = response.status === 403 && (await scopeError(response, authorizer));
    if (refusal) throw refusal;
    if (purpose === "call" && response.status >= 400) throw await statusError(response);
    return response;
  }

  async #sendBetweenPauses(url: string | URL, init: RequestInit): Promise<Response> {
    const { throttle } = this.#access;
    // Later than this, the start's own time-out would hide the cause.
    const deadline = performance.now() + this.#server.startTimeoutMs / 2;
    for (let tries = 0; tries < SETUP_TRIES_MAX; tries += 1) {
      if (!(await throttle.waitOut({ deadline, signal: init.signal }))) break;
      const response = await this.#send(url, init, "setup");
      if (!isBusy(response)) return response;
    }
    throw new NotSentError(throttle.problem);
  }

  async #send(url: string | URL, init: RequestInit, purpose: Purpose): Promise<Response> {
    const { fetch, authorizer, throttle } = this.#access;
    const headers = new Headers(init.headers);
    if (authorizer?.token !== undefined) headers.set("authorization", `Bearer ${authorizer.token}`);
    this.#cookies.addTo(headers, url);
    const response = await fetch(url, { ...init, headers });
    this.#cookies.takeFrom(response.headers, url);
    if (purpose !== "other") throttle.noteResponse(response);
    return response;
  }
}
