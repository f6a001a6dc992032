// What is remembered of a sign-in, and the SDK's view of it.
import type {
  OAuthClientProvider,
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import type { HttpServer } from "@reprise/config";
import type { Fetch } from "../network/http-client.ts";
import type { Vault } from "../secrets/vault.ts";

const REQUEST_TIMEOUT_MS = 20_000;
const RENEW_EARLY_MS = 30_000;

export interface Account {
  readonly name: string;
  readonly entry: HttpServer;
  readonly vault: Vault;
  /** Whose it is, if the entry has `perPerson`. */
  readonly person?: string | undefined;
}

export interface Credentials {
  /** New for each sign-in, and kept through renewals. */
  id?: string | undefined;
  /** Only while the sign-in is under way. */
  codeVerifier?: string | undefined;
  client?: StoredOAuthClientInformation | undefined;
  tokens?: StoredOAuthTokens | undefined;
  discovery?: OAuthDiscoveryState | undefined;
  /** The scopes that the server has found lacking. The next sign-in asks for them too. */
  widerScope?: string | undefined;
  /** A little before the access token expires. */
  renewAt?: number | undefined;
}

export function joinScopes(...scopes: readonly (string | undefined)[]): string {
  return [...new Set(scopes.join(" ").match(/\S+/g))].join(" ");
}

/** Without the query, which may hold a key. */
export function addressOf({ url }: HttpServer): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

/** With the address in the name, pointing an entry elsewhere never sends the old tokens there. */
export function vaultNameOf({ name, entry, person }: Account): string {
  const { clientId, scope, perPerson } = entry.oauth ?? {};
  return `oauth/${JSON.stringify([name, addressOf(entry), clientId, scope, ...(perPerson ? [person] : [])])}`;
}

export async function loadCredentials(account: Account): Promise<Credentials> {
  return JSON.parse((await account.vault.read(vaultNameOf(account))) ?? "{}") as Credentials;
}

export function saveCredentials(account: Account, credentials: Credentials): Promise<void> {
  return account.vault.write(vaultNameOf(account), JSON.stringify(credentials));
}

/** For the authorization server, which gets none of the entry's headers. */
export function withRequestTimeout(fetch: Fetch): Fetch {
  return (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
}

interface Interaction {
  readonly redirectUrl: string;
  readonly state: string;
  readonly gatewayClientId?: string | undefined;
  sendPersonTo(url: URL): void;
}

/** The SDK reads and changes `credentials` in place. The caller saves them. */
export function providerOf(
  entry: HttpServer,
  credentials: Credentials,
  interaction: Interaction,
): OAuthClientProvider {
  const { grant, clientId, clientSecret, clientMetadataUrl, scope } = entry.oauth ?? {};
  const isMachine = grant === "client_credentials";
  return {
    sdkLogger: {},
    redirectUrl: isMachine ? undefined : interaction.redirectUrl,
    clientMetadata: {
      client_name: "Reprise",
      redirect_uris: isMachine ? [] : [interaction.redirectUrl],
      grant_types: isMachine ? ["client_credentials"] : ["authorization_code", "refresh_token"],
      token_endpoint_auth_method: clientSecret ? "client_secret_basic" : "none",
      scope,
    },
    // The gateway may be out of the authorization server's reach, so its own document is the last resort.
    get clientMetadataUrl() {
      const canRegister = credentials.discovery?.authorizationServerMetadata?.registration_endpoint;
      return clientMetadataUrl ?? (canRegister ? undefined : interaction.gatewayClientId);
    },
    state: () => interaction.state,
    clientInformation: () =>
      clientId
        ? { ...credentials.client, client_id: clientId, client_secret: clientSecret }
        : credentials.client,
    saveClientInformation: (client) => void (credentials.client = client),
    tokens: () => credentials.tokens,
    saveTokens(tokens) {
      const lifeMs = (tokens.expires_in ?? 0) * 1000;
      credentials.tokens = tokens;
      credentials.renewAt =
        lifeMs > 0 ? Date.now() + Math.max(lifeMs - RENEW_EARLY_MS, lifeMs / 2) : undefined;
    },
    discoveryState: () => credentials.discovery,
    saveDiscoveryState: (discovery) => void (credentials.discovery = discovery),
    saveCodeVerifier: (verifier) => void (credentials.codeVerifier = verifier),
    codeVerifier: () => credentials.codeVerifier ?? "",
    redirectToAuthorization: (url) => interaction.sendPersonTo(url),
    // After a refusal the SDK tries once more with whatever is left, and a refused token must not be offered twice.
    invalidateCredentials: () => void (credentials.tokens = undefined),
    ...(isMachine && {
      prepareTokenRequest: (wanted) =>
        new URLSearchParams({ grant_type: "client_credentials", ...(wanted && { scope: wanted }) }),
    }),
  };
}
