import type { HttpServer, ServerEntry } from "@reprise/config";
import { messageOf } from "@reprise/util/errors";
import type { Fetch } from "../network/http-client.ts";
import { CredentialsError, NotSentError, SignInNeededError } from "../protocol/errors.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { listingAccountOf } from "./accounts.ts";
import {
  type Account,
  type Credentials,
  joinScopes,
  loadCredentials,
  providerOf,
  saveCredentials,
  vaultNameOf,
  withRequestTimeout,
} from "./credentials.ts";

const FINAL_ERRORS = new Set([
  "invalid_grant",
  "invalid_client",
  "unauthorized_client",
  "invalid_scope",
  "unsupported_grant_type",
]);
const SCOPE_CHARS_MAX = 2000;
// Renewal sends nobody anywhere, but the SDK takes a missing address to mean client credentials.
const NOBODY = { redirectUrl: "http://127.0.0.1/callback", state: "", sendPersonTo: (): void => {} };

/** Any HTTP server may turn out to want a sign-in, unless its entry already says who is calling. */
export function usesOAuth(entry: ServerEntry): entry is HttpServer {
  if (entry.transport === "stdio") return false;
  if (entry.registered) return entry.oauth !== undefined;
  return (
    entry.oauth !== undefined ||
    !Object.keys(entry.headers).some((name) => name.toLowerCase() === "authorization")
  );
}

export function isPerPerson(entry: ServerEntry): boolean {
  return entry.transport !== "stdio" && entry.oauth?.perPerson === true;
}

/** Keeps one server's access token fresh. Refresh tokens often work once, so all executors renew under one lock. */
export class Authorizer {
  /** It is nobody's own, and borrows a person's sign-in to list the tools. */
  readonly #isLister: boolean;
  #account: Account;
  readonly #fetch: Fetch;
  readonly #redactor: Redactor;
  readonly #signInCommand: string | undefined;
  #credentials: Credentials | undefined;
  #renewal: Promise<void> | undefined;
  #wasRefused = false;

  constructor(account: Account, fetch: Fetch, redactor: Redactor, signInCommand?: string) {
    this.#signInCommand = signInCommand;
    this.#fetch = withRequestTimeout(fetch);
    this.#account = account;
    this.#isLister = isPerPerson(account.entry) && account.person === undefined;
    this.#redactor = redactor;
  }

  get token(): string | undefined {
    return this.#credentials?.tokens?.access_token;
  }

  /** Whether the server has asked for a token that only a sign-in can give. */
  get needsSignIn(): boolean {
    return this.#wasRefused && this.token === undefined;
  }

  /** Has the next sign-in ask for the scope too, unless the entry fixes the scopes. Gives the error for the request. */
  async stepUp(scope: string | undefined, problem: string): Promise<CredentialsError> {
    const account = this.#account;
    const { grant, scope: fixed } = account.entry.oauth ?? {};
    const change = `${problem} Add it to oauth.scope in the entry of "${account.name}"`;
    if (grant === "client_credentials") return new CredentialsError(`${change}.`);
    if (scope === undefined || fixed !== undefined || this.token === undefined)
      return new CredentialsError(`${change}, and then run: ${this.#command}`);
    await account.vault.exclusively(vaultNameOf(account), async () => {
      const stored = await loadCredentials(account);
      const widerScope = joinScopes(stored.widerScope, scope);
      if (widerScope.length <= SCOPE_CHARS_MAX) await saveCredentials(account, { ...stored, widerScope });
    });
    return new SignInNeededError(`${problem} To grant it, run: ${this.#command}`);
  }

  /** Loads the token, and renews it if it is about to expire. */
  async prepare(): Promise<void> {
    await this.#chooseAccount();
    // Someone may have signed out on another replica. A server that never took a token costs no such read.
    const known = this.token === undefined && !this.#isLister ? this.#credentials : undefined;
    const { renewAt } = known ?? this.#adopt(await loadCredentials(this.#account));
    // If this fails, the server is the judge of the old token.
    if (renewAt !== undefined && Date.now() >= renewAt) await this.renew(this.token).catch(() => {});
  }

  /** Replaces `stale`, unless someone already has. `challenge` is the server's 401. */
  async renew(stale: string | undefined, challenge?: Response): Promise<void> {
    if (this.token !== stale) return;
    this.#renewal ??= this.#chooseAccount()
      .then((account) =>
        account.vault.exclusively(vaultNameOf(account), () => this.#renewLocked(account, stale, challenge)),
      )
      .finally(() => (this.#renewal = undefined));
    try {
      await this.#renewal;
    } catch (error) {
      throw error instanceof CredentialsError
        ? error
        : new NotSentError(`Its token could not be renewed: ${messageOf(error)}`);
    }
  }

  /** Stopping in mid-renewal would lose a refresh token that has replaced the stored one. */
  async settled(): Promise<void> {
    await this.#renewal?.catch(() => {});
  }

  async #chooseAccount(): Promise<Account> {
    if (this.#isLister) this.#account = await listingAccountOf({ ...this.#account, person: undefined });
    return this.#account;
  }

  #adopt(credentials: Credentials): Credentials {
    const { tokens, client } = credentials;
    for (const secret of [tokens?.access_token, tokens?.refresh_token, client?.client_secret])
      this.#redactor.learn(secret);
    return (this.#credentials = credentials);
  }

  async #renewLocked(account: Account, stale: string | undefined, challenge?: Response): Promise<void> {
    const stored = this.#adopt(await loadCredentials(account));
    const isFresh = stored.renewAt === undefined || Date.now() < stored.renewAt;
    if (this.token !== undefined && this.token !== stale && isFresh) return;
    const isMachine = account.entry.oauth?.grant === "client_credentials";
    if (!isMachine && !stored.tokens?.refresh_token) {
      // A token that the server has refused is no sign-in any more.
      if (challenge && stored.tokens) await saveCredentials(account, this.#adopt({}));
      throw this.#signInNeeded();
    }
    const { auth, extractWWWAuthenticateParams, OAuthError } = await import("@modelcontextprotocol/client");
    const asked = challenge ? extractWWWAuthenticateParams(challenge) : {};
    const renewed = { ...stored };
    try {
      const outcome = await auth(providerOf(account.entry, renewed, NOBODY), {
        serverUrl: account.entry.url,
        resourceMetadataUrl: asked.resourceMetadataUrl,
        scope: account.entry.oauth?.scope ?? asked.scope,
        fetchFn: this.#fetch,
      });
      if (outcome !== "AUTHORIZED") {
        throw renewed.tokens
          ? new Error("the authorization server did not answer.")
          : new OAuthError("invalid_grant", "Refused.");
      }
    } catch (error) {
      if (!(error instanceof OAuthError && FINAL_ERRORS.has(error.code))) throw error;
      if (isMachine)
        throw new CredentialsError(
          `The client credentials of "${account.name}" were refused (${error.code}).`,
        );
      await saveCredentials(account, this.#adopt({}));
      throw this.#signInNeeded();
    }
    // Saved before it is used: the old refresh token may already be void.
    await saveCredentials(account, renewed);
    this.#adopt(renewed);
  }

  get #command(): string {
    const { name } = this.#account;
    const argument = /^[\w.-]+$/.test(name) ? name : JSON.stringify(name);
    return this.#signInCommand ?? `reprise login ${argument}`;
  }

  #signInNeeded(): CredentialsError {
    this.#wasRefused = true;
    return new SignInNeededError(`The server "${this.#account.name}" needs a sign-in. Run: ${this.#command}`);
  }
}
