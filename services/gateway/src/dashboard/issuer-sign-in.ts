import { randomUUID } from "node:crypto";
import type { AuthorizationServerMetadata } from "@modelcontextprotocol/client";
import type { Config, OidcSettings } from "@reprise/config";
import { issuerCallbackUrl, type IssuerDeparture, RefusedError } from "@reprise/contracts";
import { messageOf } from "@reprise/util/errors";
import { proxiedFetch } from "@reprise/util/proxy";

const ISSUER_TIMEOUT_MS = 10_000;

/** What the browser came back with, and the verifier that its page had kept. */
interface Return {
  readonly origin: string;
  readonly code: string;
  readonly iss: string | undefined;
  readonly verifier: string;
}

interface Client {
  readonly metadata: AuthorizationServerMetadata | undefined;
  readonly clientInformation: { readonly client_id: string };
  readonly resource: string | undefined;
}

const fetchFn = (url: string | URL, init?: RequestInit): Promise<Response> =>
  proxiedFetch(url, { ...init, signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS) });

/** Gets a browser an access token from the OIDC issuer, by code and PKCE. The page keeps all that lies between. */
export class IssuerSignIn {
  #metadata: AuthorizationServerMetadata | undefined;

  constructor(private readonly settings: Pick<Config, "oidc">) {}

  get isOffered(): boolean {
    return this.settings.oidc?.clientId !== undefined;
  }

  begin(origin: string): Promise<IssuerDeparture> {
    return this.#withIssuer(async ({ issuer, scopes }, client) => {
      const { startAuthorization } = await import("@modelcontextprotocol/client");
      const state = randomUUID();
      const scope = [...new Set(["openid", ...scopes])].join(" ");
      const request = { ...client, redirectUrl: issuerCallbackUrl(origin), scope, state };
      const { authorizationUrl, codeVerifier } = await startAuthorization(issuer, request);
      return { url: authorizationUrl.href, state, verifier: codeVerifier };
    });
  }

  accessTokenFor({ origin, code, iss, verifier }: Return): Promise<string> {
    return this.#withIssuer(async ({ issuer }, client) => {
      const { exchangeAuthorization } = await import("@modelcontextprotocol/client");
      const grant = {
        authorizationCode: code,
        codeVerifier: verifier,
        redirectUri: issuerCallbackUrl(origin),
      };
      return (await exchangeAuthorization(issuer, { ...client, ...grant, iss, fetchFn })).access_token;
    });
  }

  async #withIssuer<Result>(work: (oidc: OidcSettings, client: Client) => Promise<Result>): Promise<Result> {
    const { oidc } = this.settings;
    if (oidc?.clientId === undefined) throw new RefusedError("not_found", "oidc.clientId is not set.");
    try {
      const { discoverAuthorizationServerMetadata } = await import("@modelcontextprotocol/client");
      this.#metadata ??= await discoverAuthorizationServerMetadata(oidc.issuer, { fetchFn });
      const clientInformation = { client_id: oidc.clientId };
      const resource = URL.canParse(oidc.audience) ? oidc.audience : undefined;
      return await work(oidc, { metadata: this.#metadata, clientInformation, resource });
    } catch (error) {
      throw new RefusedError("unauthenticated", `The issuer did not sign you in: ${messageOf(error)}`);
    }
  }
}
